"""EKS's Pod Identity associations, each of which gives one ServiceAccount a role."""

from typing import NamedTuple

from common.kube.objects import Key, Obj, dig
from controller.families.aws.services.client import Aws
from controller.families.aws.services.tags import Mark

_ABSENT = "ResourceNotFoundException"
# Each of these changes what a Pod gets, and our trust policy depends on the session tags.
_PLAIN = {"disableSessionTags": False, "targetRoleArn": "", "policy": ""}


class Place(NamedTuple):
    """Where an association can be. EKS allows one for each ServiceAccount."""

    region: str
    cluster: str
    account: Key

    def __str__(self) -> str:
        return f"{self.region}/{self.cluster}/{self.account}"


def parse_place(text: str) -> Place | None:
    match text.split("/"):
        case [region, cluster, namespace, name]:
            return Place(region, cluster, Key(namespace, name))
        case _:
            return None


def differences(association: Obj, role_arn: str) -> Obj:
    """The values that would make it give just that role."""
    wanted = {"roleArn": role_arn, **_PLAIN}
    return {
        key: each
        for key, each in wanted.items()
        if (association.get(key) or None) != (each or None)
    }


class Associations:
    def __init__(self, aws: Aws, region: str, cluster: str) -> None:
        self._eks, self._cluster = aws.eks(region), cluster

    def find(self, account: Key) -> Obj | None:
        return next(
            iter(self.described(namespace=account.namespace, serviceAccount=account.name)), None
        )

    def described(self, **only: str) -> list[Obj]:
        """A listing has neither roles nor tags, so each entry costs one more call."""
        eks, cluster = self._eks, self._cluster
        listed = eks.collect(
            "list_pod_identity_associations", "associations", clusterName=cluster, **only
        )
        found = (
            eks.find("describe_pod_identity_association", _ABSENT, **self._id(each))
            for each in listed
        )
        return [association for each in found if (association := dig(each, "association"))]

    def create(self, account: Key, role_arn: str, mark: Mark) -> None:
        self._eks.call(
            "create_pod_identity_association",
            clusterName=self._cluster,
            namespace=account.namespace,
            serviceAccount=account.name,
            roleArn=role_arn,
            tags=mark.tags,
        )

    def adopt(self, association: Obj, mark: Mark) -> None:
        self._eks.call("tag_resource", resourceArn=association["associationArn"], tags=mark.tags)

    def update(self, association: Obj, changes: Obj) -> None:
        self._eks.call("update_pod_identity_association", **self._id(association), **changes)

    def delete(self, association: Obj) -> None:
        self._eks.find("delete_pod_identity_association", _ABSENT, **self._id(association))

    def _id(self, association: Obj) -> Obj:
        return {"clusterName": self._cluster, "associationId": association["associationId"]}
