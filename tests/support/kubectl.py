"""kubectl with the questions and assertions that tests repeat."""

import json
from dataclasses import replace
from uuid import uuid4

from devtools.sandbox import kubectl
from tests.support.waiting import TIMEOUT, eventually


def unique(stem):
    """A name that no other test uses, for what is not in the test's own namespace."""
    return f"{stem}-{uuid4().hex[:8]}"


def condition(resource, kind="Ready"):
    """The condition of that type, or an empty dict."""
    conditions = resource.get("status", {}).get("conditions", [])
    return next((found for found in conditions if found["type"] == kind), {})


def assert_refused(result, *fragments):
    """The command failed, on a verdict rather than an outage, and said each of these."""
    __tracebackhide__ = True
    assert not result.ok, f"it was accepted: {result.stdout}{result.stderr}"
    if not any("failed calling webhook" in fragment for fragment in fragments):
        assert "failed calling webhook" not in result.stderr
    for fragment in fragments:
        assert fragment in result.stderr
    return result


def assert_warned(result, *fragments):
    """The command succeeded, and each of these is in a warning."""
    __tracebackhide__ = True
    assert result.ok, result.stderr
    for fragment in fragments:
        assert fragment in "\n".join(result.warnings)
    return result


class Kubectl(kubectl.Kubectl):
    def as_account(self, name, namespace=None):
        return self.as_user(f"system:serviceaccount:{namespace or self.namespace}:{name}")

    def with_token(self, token):
        """Authenticate with this token alone: a client certificate would take precedence."""
        cluster = self("config", "view", "-o", "json").json()["clusters"][0]["cluster"]
        flags = (
            f"--server={cluster['server']}",
            f"--certificate-authority={cluster['certificate-authority']}",
            f"--token={token}",
        )
        return replace(self.with_kubeconfig("/dev/null"), flags=flags)

    def can_i(self, *args):
        result = self("auth", "can-i", *args, check=False)
        assert result.stdout.startswith(("yes", "no")), result.stderr
        return result.ok

    def apply(self, *manifests, flags=(), check=True):
        # Parsing the cluster's OpenAPI document would triple the cost, and give the same patch.
        return super().apply(*manifests, flags=("--openapi-patch=false", *flags), check=check)

    def delete(self, *args, check=True):
        return self("delete", *args, check=check)

    def dry_run(self, manifest):
        """The object as admission would store it."""
        return self.apply(manifest, flags=("--dry-run=server", "-o", "json")).json()

    def refuses(self, manifest, *fragments):
        __tracebackhide__ = True
        return assert_refused(self.apply(manifest, check=False), *fragments)

    def warns(self, manifest, *fragments):
        __tracebackhide__ = True
        return assert_warned(self.apply(manifest, check=False), *fragments)

    def would_apply(self, manifest):
        """For `eventually`: a try that was stored would leave the next with nothing to send."""
        return self.apply(manifest, flags=("--dry-run=server",), check=False)

    def new_namespace(self, stem="test", labels=None):
        """Create a namespace of a unique name, and return the name."""
        name = unique(stem)
        metadata = {"name": name, "labels": labels or {}}
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
        self.create(namespace, flags=("--validate=false",))
        return name

    def remove_namespace(self, name):
        """At once: the namespace controller would take many seconds."""
        self.delete("namespace", name, "--wait=false")
        self.within(name).delete("rolebindings,serviceaccounts", "--all")
        emptied = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}, "spec": {}}
        path = f"/api/v1/namespaces/{name}/finalize"
        self("replace", "--raw", path, "-f", "-", stdin=json.dumps(emptied), check=False)
        self.wait_gone("namespace", name)

    def replace_namespace(self, name):
        self.remove_namespace(name)
        self("create", "namespace", name)

    def wait_condition(self, kind, name, type_, status=None, reason=None, timeout=TIMEOUT):
        """The object, once it has that condition at its current generation."""
        __tracebackhide__ = True

        def reached():
            resource = self.get(kind, name)
            found = condition(resource, type_)
            observed = found.get("observedGeneration", resource["status"].get("observedGeneration"))
            assert found, resource["status"]
            assert observed == resource["metadata"]["generation"], resource["status"]
            assert status in (None, found["status"]), found
            assert reason in (None, found.get("reason")), found
            return resource

        return eventually(reached, timeout)

    def wait_ready(self, kind, name, timeout=TIMEOUT):
        __tracebackhide__ = True
        return self.wait_condition(kind, name, "Ready", status="True", timeout=timeout)

    def wait_reason(self, kind, name, reason, timeout=TIMEOUT):
        """The object, once its Ready condition gives that reason."""
        __tracebackhide__ = True
        return self.wait_condition(kind, name, "Ready", reason=reason, timeout=timeout)

    def wait_gone(self, kind, name, timeout=TIMEOUT):
        __tracebackhide__ = True
        eventually(lambda: self.find(kind, name) is None, timeout)

    def events(self, kind, name):
        """The Events of an object, in their core/v1 form, oldest first."""
        selector = f"--field-selector=involvedObject.uid={self.get(kind, name)['metadata']['uid']}"
        events = self.items("events", "--all-namespaces", selector)
        return sorted(events, key=lambda event: int(event["metadata"]["resourceVersion"]))
