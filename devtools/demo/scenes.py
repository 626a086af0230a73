"""The scenes, in the order they are played."""

from collections.abc import Callable

from devtools.demo import authority, aws_identity, irsa, kube_bind, people, resource_sets, zusers
from devtools.demo.stage import Stage

SCENES: dict[str, Callable[[Stage], None]] = {
    "zusers": zusers.play,
    "people": people.play,
    "irsa": irsa.play,
    "resource-sets": resource_sets.play,
    "kube-bind": kube_bind.play,
    "aws-identity": aws_identity.play,
    "authority": authority.play,
}
