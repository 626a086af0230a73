"""What an IRSA grants: one role, its policies, and the ServiceAccounts that may assume it."""

from dataclasses import dataclass

from common import names
from common.families.aws.models import ADOPT_ANNOTATION, IRSA, IRSASpec
from common.iam import arns, documents
from common.iam.arns import Provider
from common.kube.objects import Key, Obj, annotations_of, dig, key_of
from common.kube.store import Index
from common.model import parse_spec

LONGEST_ROLE_NAME = 64


@dataclass(frozen=True)
class RoleGrant:
    """An IRSA with its defaults worked out."""

    key: Key
    spec: IRSASpec
    role_name: str
    accounts: tuple[Key, ...]
    """Only those with valid names, whether or not they exist."""
    adopts: bool
    """By the field or by the annotation."""

    @property
    def path(self) -> str:
        return self.spec.iam_role.path or "/"

    @property
    def inline_policies(self) -> dict[str, Obj]:
        """Only those that can be read."""
        read = {name: documents.read(each) for name, each in self.spec.inline_policies.items()}
        return {name: document for name, document in read.items() if document is not None}

    def policy_arns(self, partition: str) -> list[str]:
        whole = (arns.policy_arn(each, partition) for each in self.spec.iam_policies)
        return list(dict.fromkeys(whole))

    def boundary_arn(self, partition: str) -> str | None:
        boundary = self.spec.iam_role.permissions_boundary
        return arns.policy_arn(boundary, partition) if boundary else None

    def role_arn(self, provider: Provider) -> str:
        return provider.role_arn(self.path, self.role_name)

    def trust_policy(self, provider: Provider) -> Obj:
        return documents.trust_policy(provider, self.accounts)


def role_grant_of(irsa: Obj, key: Key | None = None) -> RoleGrant:
    """Pass `key` where the object may lack its namespace. Raises InvalidObjectError."""
    key, spec = key or key_of(irsa), parse_spec(IRSASpec, irsa)
    adopts = spec.iam_role.adopt or annotations_of(irsa).get(ADOPT_ANNOTATION) == "true"
    return RoleGrant(key, spec, role_name_of(irsa, key), tuple(accounts_of(irsa, key)), adopts)


def role_name_of(irsa: Obj, key: Key | None = None) -> str:
    """Reads the raw object, so that an invalid IRSA keeps its claim and can be cleaned up."""
    name = dig(irsa, "spec", "iamRole", "name")
    if name and isinstance(name, str):
        return name
    return names.generated_name(*(key or key_of(irsa)), longest=LONGEST_ROLE_NAME)


def accounts_of(irsa: Obj, key: Key | None = None) -> list[Key]:
    """Reads the raw object too. A wildcard or any other invalid name grants nothing."""
    key = key or key_of(irsa)
    name = dig(irsa, "spec", "serviceAccount", "name") or key.name
    namespaces = dig(irsa, "spec", "serviceAccount", "namespaces") or [key.namespace]
    if not (isinstance(name, str) and isinstance(namespaces, list)):
        return []
    valid = (each for each in namespaces if isinstance(each, str) and names.LABEL.allows(each))
    # A name is empty only while the IRSA has just `generateName`; its namespaces count already.
    if name and not names.SUBDOMAIN.allows(name):
        return []
    return [Key(namespace, name) for namespace in dict.fromkeys(valid)]


def seniority(obj: Obj) -> tuple[str, Key]:
    """Sorts rival objects so that every process agrees on which came first."""
    return dig(obj, "metadata", "creationTimestamp") or "", key_of(obj)


BY_ROLE = Index(IRSA, lambda irsa: [role_name_of(irsa).lower()])
"""IRSAs by their role's name in lower case, since IAM ignores case."""
BY_ACCOUNT = Index(IRSA, lambda irsa: map(str, accounts_of(irsa)))
"""IRSAs by the `namespace/name` of each of their ServiceAccounts."""
