"""Which namespaces are a consumer's.

A consumer writes its own APIServiceNamespaces, so nothing on one is believed but its name. The
annotation on the Namespace, which the consumer cannot write, says whose that namespace is.
"""

from collections.abc import Iterator

from common import names
from common.families.kube_bind.models import SERVICE_NAMESPACE
from common.findings import Finding, invalid
from common.kube import kinds
from common.kube.objects import Key, Obj, annotations_of, is_terminating, name_of
from common.kube.store import Index
from common.kube.view import View
from common.text import quote

REQUEST_ANNOTATION = "kube-bind.io/api-service-namespace"


def namespace_for(request: Key) -> str:
    """kube-bind's name for it. Two requests can arrive at one name, and the first keeps it."""
    return f"{request.namespace}-{request.name}"


def request_of(namespace: Obj) -> Key | None:
    """The APIServiceNamespace that a namespace was made for, if it was made for one."""
    home, _, name = annotations_of(namespace).get(REQUEST_ANNOTATION, "").partition("/")
    request = Key(home, name)
    return request if home and namespace_for(request) == name_of(namespace) else None


NAMESPACES_BY_CONSUMER = Index(
    kinds.NAMESPACE, lambda each: [request.namespace] if (request := request_of(each)) else []
)


def check_request(request: Key, view: View) -> Iterator[Finding]:
    """Why the request can never have its namespace."""
    name = namespace_for(request)
    if not names.LABEL.allows(name):
        room = names.LABEL.longest - len(request.namespace) - 1
        fix = f"use at most {room} {names.LABEL.advice}"
        yield invalid(
            "metadata.name",
            f"{quote(name)}, the namespace that this asks for, is not a valid namespace name",
            fix if room > 0 else "ask the provider to move the consumer to a shorter namespace",
        )
    elif (found := view.confirm(kinds.NAMESPACE, "", name)) and request_of(found) != request:
        yield invalid(
            "metadata.name",
            f"the namespace {quote(name)} already exists and was not made for this request",
            "choose another name",
        )


def namespaces_in_use(home: str, view: View) -> list[str]:
    """The consumer's namespaces that exist and that it still asks for."""
    in_use = []
    for namespace in view.find(NAMESPACES_BY_CONSUMER, home):
        key = request_of(namespace)
        request = view.get(SERVICE_NAMESPACE, *key) if key else None
        if request and not is_terminating(request) and not is_terminating(namespace):
            in_use.append(name_of(namespace))
    return in_use
