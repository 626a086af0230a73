from common.families.people.models import ZGROUP, ZUSER

_VIEW = {"roles": [{"name": "view"}]}


def _role(before, after):
    return {"roles": [{"name": "view", **before}]}, {"roles": [{"name": "view", **after}]}


def _beside_a_role(before, after):
    return _VIEW | before, _VIEW | after


_GRANTS = {
    "spec.roles.name": _role({}, {"name": "edit"}),
    "spec.roles.kind": _role({}, {"kind": "Role"}),
    "spec.roles.namespaces": _role({"namespaces": ["a"]}, {"namespaces": ["a", "b"]}),
    "spec.roles.namespaceSelector": _role({}, {"namespaceSelector": {"matchLabels": {"a": "b"}}}),
    "spec.clusterRoles": ({}, {"clusterRoles": ["view"]}),
}

WIDENINGS = {
    ZGROUP: _GRANTS,
    ZUSER: {
        **_GRANTS,
        "spec.group": ({}, {"group": "admins"}),
        "spec.username": ({}, {"username": "someone@example.com"}),
        "spec.expiresAt": _beside_a_role({"expiresAt": "2031-01-01T00:00:00Z"}, {}),
        "spec.suspended": _beside_a_role({"suspended": True}, {"suspended": False}),
        "spec.tokenTTL": _beside_a_role({"tokenTTL": "1h"}, {"tokenTTL": "2h"}),
    },
}
