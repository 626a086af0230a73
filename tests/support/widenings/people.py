from common.families.people.models import ZGROUP, ZUSER

_SOON = "2031-01-01T00:00:00Z"
_VIEW = {"roles": [{"name": "view"}]}


def _role(before, after):
    return {"roles": [{"name": "view", **before}]}, {"roles": [{"name": "view", **after}]}


def _subject(before, after):
    account = {"kind": "ServiceAccount", "name": "ci"}
    return {"subjects": [account | before]}, {"subjects": [account | after]}


def _beside_a_role(before, after):
    return _VIEW | before, _VIEW | after


GRANTS = {
    "spec.roles.name": _role({}, {"name": "edit"}),
    "spec.roles.kind": _role({}, {"kind": "Role"}),
    "spec.roles.namespaces": _role({"namespaces": ["a"]}, {"namespaces": ["a", "b"]}),
    "spec.roles.namespaceSelector": _role({}, {"namespaceSelector": {"matchLabels": {"a": "b"}}}),
    "spec.clusterRoles": ({}, {"clusterRoles": ["view"]}),
    "spec.expiresAt": _beside_a_role({"expiresAt": _SOON}, {}),
    "spec.suspended": _beside_a_role({"suspended": True}, {"suspended": False}),
}

WIDENINGS = {
    ZGROUP: {
        **GRANTS,
        "spec.subjects.kind": _subject({}, {"kind": "Group"}),
        "spec.subjects.name": _subject({}, {"name": "other"}),
        "spec.subjects.namespace": _subject({}, {"namespace": "other"}),
        "spec.subjects.expiresAt": _subject({"expiresAt": _SOON}, {}),
    },
    ZUSER: {
        **GRANTS,
        "spec.group": ({}, {"group": "admins"}),
        "spec.username": ({}, {"username": "someone@example.com"}),
        "spec.groups": ({"groups": ["a"]}, {"groups": ["a", "admins"]}),
        "spec.serviceAccount": ({"serviceAccount": False}, {"serviceAccount": True}),
        "spec.tokenTTL": _beside_a_role({"tokenTTL": "1h"}, {"tokenTTL": "2h"}),
    },
}
