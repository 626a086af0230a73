"""The rules of docs/requests.md, by number. Rule 8 has a module of its own."""

from datetime import timedelta

from common.times import parse_time
from tests.support.kubectl import assert_refused
from tests.support.observe import log_records, metric
from tests.support.requests import (
    bindings_for,
    decision,
    group,
    guardrail,
    held,
    in_phase,
    offer,
    policy,
    request,
    user,
)
from tests.support.waiting import eventually
from tests.support.zelda import zgroup, zuser

ADMIN = [{"name": "admin"}]


def test_1_only_a_listed_requester_asks_and_only_for_themselves(kubectl, namespace, kim, lee):
    offer(kubectl, kim, lee)
    kubectl.refuses(request(), "lists neither you nor a group of yours")
    kim.refuses(request(requester={"username": "another"}), "everyone asks for themselves")
    kim.refuses(request(policy="prud"), 'did you mean "prod"?')
    kim.refuses(request(duration="5h", namespaces=["default"]), "4h or less", "offers nothing in")

    wider = [{"kind": "ClusterRole", "name": "cluster-admin"}]
    sly = request(grants=wider, terms={"approvals": 0}, requester={"groups": ["leads"]})
    # With an owner that does not exist, the garbage collector would take the record away.
    nobody = {"apiVersion": "v1", "kind": "Pod", "name": "gone", "uid": "0"}
    kim.create(sly | {"metadata": {"name": "inc", "ownerReferences": [nobody]}})
    assert "ownerReferences" not in kim.get("accessrequest", "inc")["metadata"]
    spec = kim.get("accessrequest", "inc")["spec"]
    name = f"kim@{namespace}"
    assert spec["requester"] == {"username": name, "uid": "kims-uid", "groups": ["staff"]}
    assert spec["grants"] == [{"kind": "ClusterRole", "name": "view", "namespace": namespace}]
    in_phase(kubectl, "Pending")
    assert not held(kubectl)

    lee.create(decision())
    in_phase(kubectl, "Active")
    [binding] = bindings_for(kubectl)
    assert [(each["kind"], each["name"]) for each in binding["subjects"]] == [("User", name)]
    eventually(lambda: kim.can_i("list", "pods"))


def test_2_only_other_approvers_of_that_policy_count_and_each_once(kubectl, person, lee, sam):
    kim, other = person("kim", "staff", "leads", uid="k"), person("other", "other-leads")
    offer(kubectl, kim, approvals=2)
    offer(kubectl, other, name="other", approvers=[group("other-leads")])
    kim.create(request())
    for approver in (kim, person("kim", "leads", uid="new"), person("renamed", "leads", uid="k")):
        approver.refuses(decision(), "it is your own")
    for outsider in (other, kubectl):
        outsider.refuses(decision(), "does not list you among its approvers")
        outsider.refuses(decision("End"), "does not list you among its approvers")
    lee.refuses(decision(decider={"username": "sam"}), "decides for themselves")

    lee.create(decision())
    eventually(lambda: in_phase(kubectl, "Pending")["decisions"])
    lee.refuses(decision(), "one person counts once")
    assert not held(kubectl)
    sam.create(decision())
    in_phase(kubectl, "Active")


def test_2_two_approvals_that_admission_could_not_compare_count_once(sandbox, kubectl, kim, lee):
    offer(kubectl, kim, lee, approvals=2)
    with sandbox.stopped(sandbox.controller):
        kim.create(request())
        lee.create(decision(), decision())
    eventually(lambda: len(in_phase(kubectl, "Pending")["decisions"]) == 2)


def test_3_nothing_changes_and_a_deny_is_final(sandbox, kubectl, kim, lee, sam):
    offer(kubectl, kim, lee)
    kim.create(request())
    lee.create(decision(name="yes", duration="1h"))
    in_phase(kubectl, "Active")
    for kind, name in ("accessrequest", "inc"), ("accessdecision", "yes"):
        edit = ("patch", kind, name, "--type=merge", "-p", '{"spec": {"duration": "3h"}}')
        assert_refused(kubectl(*edit, check=False), "never changes")

    with sandbox.stopped(sandbox.controller):
        kim.create(request("second"))
        lee.create(decision("Deny", "second", name="no"), decision("End", name="stop"))
        kubectl.delete("accessdecisions", "no", "stop", "--wait=false")
        sam.refuses(decision(request="second"), "has finished")
    assert "denied it" in in_phase(kubectl, "Denied", "second")["endReason"]
    in_phase(kubectl, "Ended")
    kubectl.wait_gone("accessdecision", "no")
    sam.refuses(decision(request="second"), "has finished")
    assert held(kubectl) == held(kubectl, "second") == set()


def test_3_a_late_decision_and_one_for_a_namesake_do_not_count(kubectl, kim, lee):
    offer(kubectl, kim, lee)
    offer(kubectl, name="hasty", pendingTimeout="1s")
    kim.create(request("late", policy="hasty"))
    in_phase(kubectl, "TimedOut", "late")
    lee.refuses(decision(request="late"), "not approved in time")

    kim.create(request())
    lee.create(decision(name="yes"))
    in_phase(kubectl, "Active")
    first = kubectl.get("accessrequest", "inc")["metadata"]["uid"]
    kubectl.patch("accessrequest", "inc", {"metadata": {"finalizers": None}})
    # The garbage collector would take the decision along.
    kept = {"metadata": {"finalizers": ["example.com/keep"]}}
    eventually(lambda: kubectl.patch("accessdecision", "yes", kept).ok)
    kubectl.delete("accessrequest", "inc")
    kim.create(request())
    assert "decisions" not in in_phase(kubectl, "Pending")
    assert kubectl.find("accessdecision", "yes")
    lee.refuses(decision(decider={"requestUID": first}), "an earlier request")
    kubectl.patch("accessdecision", "yes", {"metadata": {"finalizers": None}})
    assert not held(kubectl)


def test_4_the_clock_starts_at_the_last_approval_for_the_shortest_time(kubectl, kim, lee, sam):
    offer(kubectl, kim, lee, approvals=2)
    kim.create(request())
    lee.refuses(decision(duration="3h"), "longer than was asked for")
    lee.create(decision(duration="30m"))
    eventually(lambda: in_phase(kubectl, "Pending")["decisions"])
    sam.create(decision(name="last", duration="1h"))
    status = in_phase(kubectl, "Active")
    last = kubectl.get("accessdecision", "last")["metadata"]["creationTimestamp"]
    assert status["startedAt"] == last
    assert parse_time(status["endsAt"]) - parse_time(last) == timedelta(minutes=30)


def test_5_it_can_be_ended_in_four_ways(kubectl, kim, lee):
    offer(kubectl, kim, lee, approvals=0)
    names = ("by-requester", "by-approver", "deleted", "orphaned")
    kim.create(*map(request, names))
    for name in names:
        in_phase(kubectl, "Active", name)
    kim.create(decision("End", "by-requester"))
    lee.create(decision("End", "by-approver"))
    kubectl.delete("accessrequest", "deleted")
    for name in names[:2]:
        assert "ended it" in in_phase(kubectl, "Ended", name)["endReason"]
    assert [name for name in names if held(kubectl, name)] == ["orphaned"]

    kubectl.delete("accesspolicy", "prod")
    kubectl.apply(policy(approvals=0))
    assert in_phase(kubectl, "Ended", "orphaned")["endReason"] == "its policy was deleted"
    eventually(lambda: not kim.can_i("list", "pods"))


def test_6_a_policy_narrows_a_request_and_never_widens_it(kubectl, namespace, kim, lee):
    other = kubectl.new_namespace()
    both = [{"name": "view", "namespaces": [namespace, other]}]
    offer(kubectl, kim, lee, roles=both)
    kim.create(request(), request("part", namespaces=[other]))
    offer(kubectl, roles=both + ADMIN, approvals=0)
    in_phase(kubectl, "Pending")
    lee.create(decision(), decision(request="part"))
    start = parse_time(in_phase(kubectl, "Active")["startedAt"])
    assert held(kubectl) == {("view", namespace), ("view", other)}
    assert in_phase(kubectl, "Active", "part")["grants"][0]["namespace"] == other

    offer(kubectl, maxDuration="10m")
    eventually(lambda: held(kubectl) == {("view", namespace)})
    in_phase(kubectl, "Ended", "part")
    offer(kubectl, roles=both, retention="100h")
    eventually(lambda: in_phase(kubectl, "Active")["retention"] == "100h")
    assert held(kubectl) == {("view", namespace)}
    assert parse_time(in_phase(kubectl, "Active")["endsAt"]) == start + timedelta(minutes=10)

    offer(kubectl, requesters=[user("someone")])
    assert "no longer lists" in in_phase(kubectl, "Ended")["endReason"]


def test_7_it_ends_though_paused_and_under_another_leader(sandbox, kubectl, kim, lee):
    offer(kubectl, kim, lee)
    kim.create(request(duration="8s"))
    kubectl("annotate", "accessrequest/inc", "accesspolicy/prod", "grantkeeper.dev/paused=")
    shard = ("label", "accessrequest", "inc", "cluster.x-k8s.io/watch-filter=nobodys")
    assert_refused(kubectl(*shard, check=False), "never changes")
    with sandbox.replica("controller"):
        lee.create(decision())
        assert in_phase(kubectl, "Active")
        with sandbox.stopped(sandbox.controller):
            status = in_phase(kubectl, "Expired")
    assert status["endedAt"] >= status["endsAt"]
    assert not held(kubectl)


def test_9_temporary_rights_make_no_lasting_grant(kubectl, namespace, kim, api):
    roles = [*ADMIN, {"name": "grantkeeper-team-lead"}]
    kubectl.warns(policy(roles=roles), '"admin" may create rolebindings', "outlasts-request")
    assert not kubectl.apply(policy("mild")).warnings
    offer(kubectl, kim, roles=roles, approvals=0)
    kim.create(request())
    in_phase(kubectl, "Active")
    eventually(lambda: kim.can_i("bind", "zgroups") and kim.can_i("create", "rolebindings"))

    lasting = zgroup(roles=[{"name": "view"}], subjects=[user(f"kim@{namespace}")])
    for manifest in (lasting, zuser(roles=[{"name": "view"}])):
        kim.refuses(manifest, "rights from an AccessRequest do not count")
    api.create(guardrail(namespace, namespace))
    eventually(lambda: assert_refused(kim.would_apply(lasting), "lacks create on zgroups"))

    for role in ("admin", "grantkeeper-team-lead"):
        api.bind(f"kim@{namespace}", role, namespace)
    eventually(lambda: kim.apply(lasting))


def test_9_what_is_left_behind_is_named(kubectl, namespace, kim, receiver):
    name = f"kim@{namespace}"
    kubectl("create", "rolebinding", "old", "--clusterrole=view", f"--user={name}")
    kubectl("create", "rolebinding", "joined", "--clusterrole=view", "--user=another")
    offer(kubectl, kim, roles=ADMIN, approvals=0, notify=receiver.notify)
    kim.create(request(), request("beside"))
    in_phase(kubectl, "Active")
    eventually(lambda: kim("create", "rolebinding", "mine", "--clusterrole=admin", "--user", name))
    kim("set", "subject", "rolebinding", "joined", "--user", name)
    kim.create(decision("End"))

    left = [f"RoleBinding {namespace}/{each}" for each in ("joined", "mine")]
    assert in_phase(kubectl, "Ended")["leftBehind"] == left
    assert receiver.step("finished")["leftBehind"] == left
    eventually(
        lambda: "LeftBehind" in [e["reason"] for e in kubectl.events("accessrequest", "inc")]
    )
    kubectl.delete("accesspolicy", "prod")


def test_10_the_record_outlives_decisions_and_policy_until_retention(
    sandbox, kubectl, namespace, kim, lee
):
    offer(kubectl, kim, lee)
    offer(kubectl, name="brief", retention="1s")
    kim.create(request(), request("brief", policy="brief"))
    lee.create(decision(reason="Seen it"), decision("Deny", "brief"))
    in_phase(kubectl, "Active")
    kim.create(decision("End", reason="Done"))
    record = in_phase(kubectl, "Ended")
    kubectl.wait_gone("accessrequest", "brief")
    kubectl.delete("accessdecisions,accesspolicies", "--all")

    assert in_phase(kubectl, "Ended") == record
    assert (record["requester"], record["reason"]) == (f"kim@{namespace}", "Restart the ledger")
    told = [(e["verdict"], e["decider"]["username"], e["reason"]) for e in record["decisions"]]
    assert told == [("Approve", f"lee@{namespace}", "Seen it"), ("End", f"kim@{namespace}", "Done")]
    assert record["grants"] == [{"kind": "ClusterRole", "name": "view", "namespace": namespace}]
    assert record["requestedAt"] <= record["startedAt"] <= record["endedAt"] < record["endsAt"]
    lines = log_records(sandbox.controller, object=f"{namespace}/inc")
    steps = [e["event"].removeprefix("access ") for e in lines if e["event"].startswith("access ")]
    assert steps == ["requested", "decided", "started", "decided", "finished"]
    counted = {"policy": f"{namespace}/prod", "phase": "Ended"}
    assert metric(sandbox.controller, "grantkeeper_access_requests_total", **counted) == 1


def test_a_policys_author_must_be_able_to_grant_it(kubectl, namespace, person, api):
    lead = person("lead")
    rules = ("--verb=get,create,patch", "--resource=accesspolicies")
    kubectl("create", "role", "author", *rules)
    kubectl("create", "rolebinding", "author", "--role=author", f"--user=lead@{namespace}")
    api.bind(f"lead@{namespace}", "admin", namespace)
    eventually(lambda: lead.apply(policy("own")))
    strong = {"clusterRoles": ["cluster-admin"], "approvals": 2}
    lead.refuses(policy(**strong), 'may not grant ClusterRole "cluster-admin"')

    kubectl.apply(policy(**strong))
    lead.refuses(policy(**strong, approvers=[user("friend")]), "a new approver")
    lead.refuses(policy(**strong | {"approvals": 1}), "fewer approvals")
    lead.apply(policy(**strong | {"approvals": 3}, maxDuration="1h", requesters=[]))
    kubectl.delete("accesspolicy", "prod")


def test_a_start_does_not_reconcile_finished_requests_and_still_clears_them(
    sandbox, kubectl, namespace, kim, lee
):
    offer(kubectl, kim, lee)
    names = ("kept", "due", "forged", "unreported")
    kim.create(*map(request, names))
    lee.create(*(decision("Deny", each) for each in names))
    for name in names:
        kubectl.wait_reason("accessrequest", name, "Denied")
    changes = {
        "due": {"endedAt": "2020-01-01T00:00:00Z"},
        "forged": {"endedAt": "9999-12-31T00:00:00Z"},
        "unreported": {"conditions": None},
    }
    with sandbox.reconfigured(sandbox.controller, "--log-level=debug"):
        with sandbox.stopped(sandbox.controller):
            for name, status in changes.items():
                kubectl.patch("accessrequest", name, {"status": status}, "--subresource=status")
        kubectl.wait_gone("accessrequest", "due")
        kubectl.wait_reason("accessrequest", "unreported", "Denied")
        reconciles = eventually(
            lambda: log_records(sandbox.controller, object=f"{namespace}/unreported")
        )
        assert reconciles[-1]["event"] == "reconciled"
        assert not log_records(sandbox.controller, event="reconciled", object=f"{namespace}/kept")
