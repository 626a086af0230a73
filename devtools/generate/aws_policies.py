"""Run as a module, this rewrites our list of AWS's managed policies from moto's."""

import json
from pathlib import Path

from common.iam import known


def in_moto() -> list[str]:
    from moto.iam.aws_managed_policies import aws_managed_policies_data

    policies = json.loads(aws_managed_policies_data)
    return sorted(each["Path"].removeprefix("/") + name for name, each in policies.items())


if __name__ == "__main__":
    Path(known.__file__).with_name(known.POLICIES_FILE).write_text("\n".join(in_moto()) + "\n")
