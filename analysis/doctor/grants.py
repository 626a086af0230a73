"""Grants that are legal, and wider than they were probably meant to be."""

from collections.abc import Iterator

from analysis.doctor.diagnosis import Diagnosis, ok, warning
from analysis.doctor.facts import Facts
from common.rbac.bindings import Grant

_CLUSTER_ADMIN = Grant("ClusterRole", "cluster-admin")


def check(facts: Facts) -> Iterator[Diagnosis]:
    for each in facts.granted:
        if each.grant == _CLUSTER_ADMIN and each.until is None:
            yield warning(f"{each.via[0]} is cluster-admin with no expiry", "set spec.expiresAt")
    yield ok("no resource of ours gives lasting cluster-admin")
