from common.families.kube_bind.models import BOUND_SCHEMA, RESOURCE_SCHEMA, SERVICE_EXPORT


def _entry(entry, **changes):
    return {"resources": [entry]}, {"resources": [entry | changes]}


def _claim(claim, **changes):
    return {"permissionClaims": [claim]}, {"permissionClaims": [claim | changes]}


def _schema(**changes):
    schema = {"group": "example.com", "names": {"plural": "widgets"}, "scope": "Namespaced"}
    return schema, schema | changes


_WIDGETS = {"group": "example.com", "resource": "widgets"}
_SCHEMA = {
    "spec.group": _schema(group="example.org"),
    "spec.names.plural": _schema(names={"plural": "gadgets"}),
    "spec.scope": _schema(scope="Cluster"),
}

WIDENINGS = {
    SERVICE_EXPORT: {
        "spec.resources.name": _entry({"name": "widgets"}, name="gadgets"),
        "spec.resources.group": _entry(_WIDGETS, group="example.org"),
        "spec.resources.resource": _entry(_WIDGETS, resource="gadgets"),
        "spec.permissionClaims.group": _claim({"group": "a.b", "resource": "secrets"}, group=""),
        "spec.permissionClaims.resource": _claim({"resource": "configmaps"}, resource="secrets"),
    },
    BOUND_SCHEMA: _SCHEMA,
    RESOURCE_SCHEMA: _SCHEMA,
}
