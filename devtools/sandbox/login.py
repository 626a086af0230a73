"""`sandbox-login NAME [GROUP...]` logs in through the sandbox's issuer, and prints a kubeconfig."""

import shlex
import ssl
import sys
from collections.abc import Sequence
from contextlib import closing
from http.client import HTTPSConnection
from pathlib import Path
from urllib.parse import urlencode

import orjson

COMMAND = "sandbox-login"
_CLIENT = "login.json"


def install(state: Path, issuer_url: str, client_secret: str, kubeconfig: Path) -> None:
    """Put the command among the sandbox's programs. `kubeconfig` says where the cluster is."""
    client = {"issuer": issuer_url, "secret": client_secret, "kubeconfig": str(kubeconfig)}
    (state / _CLIENT).touch(mode=0o600)
    (state / _CLIENT).write_bytes(orjson.dumps(client))
    command = shlex.join([sys.executable, "-E", "-P", "-m", __name__, str(state)])
    script = state / "bin" / COMMAND
    script.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    script.chmod(0o700)


def log_in(state: Path, name: str, groups: Sequence[str], uid: str | None = None) -> str:
    """A kubeconfig's text. Without a `uid`, a person's is their name."""
    client = orjson.loads((state / _CLIENT).read_bytes())
    config = orjson.loads(Path(client["kubeconfig"]).read_bytes())
    tls = ssl.create_default_context(
        cafile=config["clusters"][0]["cluster"]["certificate-authority"]
    )
    form = {
        "client_secret": client["secret"],
        "username": name,
        "uid": uid or name,
        "group": groups,
    }
    host = client["issuer"].removeprefix("https://")
    with closing(HTTPSConnection(host, timeout=30, context=tls)) as issuer:
        issuer.request("POST", "/token", urlencode(form, doseq=True))
        token = orjson.loads(issuer.getresponse().read())["id_token"]
    config["users"] = [{"name": name, "user": {"token": token}}]
    config["contexts"][0]["context"]["user"] = name
    return orjson.dumps(config, option=orjson.OPT_INDENT_2).decode()


if __name__ == "__main__":
    match sys.argv[1:]:
        case [folder, person, *memberships] if person and not person.startswith("-"):
            print(log_in(Path(folder), person, memberships))
        case _:
            sys.exit(f"usage: {COMMAND} NAME [GROUP...] > FILE")
