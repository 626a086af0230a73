"""Second taps, stale pages, ended logins, and what a page must never do."""

import csv
import io

import pytest

from tests.support.portal import Visitor, hidden_in, text_of
from tests.support.requests import decision, group, in_phase, offer, request
from tests.support.waiting import eventually

WHY = "=1+1 <b>the ledger</b>"


@pytest.fixture
def form(kim, namespace):
    return kim.get(f"/ask/sandbox/{namespace}/prod")


@pytest.fixture
def asked(kim, form, kubectl):
    """The request's name and address."""
    page = kim.submit(form, reason=WHY, duration="2h")
    in_phase(kubectl, "Pending", name := hidden_in(form)["name"])
    return name, page.url


def test_a_second_tap_makes_nothing_twice(kim, lee, form, asked, kubectl):
    assert "no second request was made" in text_of(kim.submit(form, reason=WHY, duration="2h"))
    page = lee.get(asked[1])
    assert "asked under this policy already" in kim.get(form.url).text
    assert "You approved it." in text_of(lee.submit(page, action="Approve", duration="2h"))
    in_phase(kubectl, "Active", asked[0])
    again = lee.submit(page, action="Approve", duration="2h", reason="my note")
    assert "You have approved this request already." in text_of(again)
    assert "my note" in again.text
    assert [len(kubectl.items(each)) for each in ("accessrequests", "accessdecisions")] == [1, 1]


def test_admission_judges_a_tap_as_it_does_kubectl(kim, form, asked):
    fresh = kim.get(form.url)
    refused = kim.submit(fresh, reason=WHY, duration="9h")
    assert "is longer than the policy allows" in text_of(refused)
    assert WHY in text_of(refused)
    assert "<b>" not in refused.text
    assert "You may not do that" in text_of(kim.submit(kim.get(asked[1]), action="Approve"))


def test_a_decision_is_for_the_request_that_was_shown(
    sandbox, teams, lee, asked, kubectl, namespace
):
    name, address = asked
    stale = lee.get(address)
    kubectl.delete("accessrequest", name)
    sandbox.person("eve", teams[0]).within(namespace).create(request(name))
    answer = lee.submit(stale, action="Approve", duration="1h", reason="kept")
    assert "Another request has taken this name" in text_of(answer)
    assert "kept" in answer.text
    assert kubectl.items("accessdecisions") == []
    sandbox.person("sam", teams[1]).within(namespace).create(decision("Deny", name))
    in_phase(kubectl, "Denied", name)
    late = text_of(lee.submit(answer, action="Approve", duration="1h", reason="kept"))
    assert "this request has finished: sam denied it" in late
    assert "Your note was not sent: kept" in late


def test_no_get_and_no_foreign_post_changes_anything(lee, asked, kubectl):
    page = lee.get(asked[1])
    fields = hidden_in(page) | {"action": "Approve", "duration": "1h"}
    assert lee.get(asked[1], params=fields).ok
    assert "earlier login" in lee.submit(page, **fields | {"csrf": "other"}).text
    foreign = lee.send("POST", asked[1], data=fields, headers={"Origin": "https://example.com"})
    assert (foreign.status_code, "<form" in foreign.text.partition("<footer")[0]) == (403, False)
    assert kubectl.items("accessdecisions") == []
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]


def test_what_was_typed_outlives_the_login(kim, form, teams, kubectl):
    kim.cookies.clear()
    ended = kim.submit(form, reason=WHY, duration="2h")
    assert "Your login has ended" in ended.text
    back = kim.log_in("kim", teams[0], target=form.request.path_url)
    assert WHY in text_of(back)
    assert 'value="2h" selected' in back.text
    assert kubectl.items("accessrequests") == []


def test_an_active_request_is_extended(kim, lee, asked, kubectl):
    lee.submit(lee.get(asked[1]), action="Approve", duration="2h")
    in_phase(kubectl, "Active", asked[0])
    longer = kim.submit(kim.get(asked[1]), action="Extend", duration="1h")
    assert f"Extends {asked[0]}" in text_of(longer)
    eventually(lambda: "Waiting for you" in lee.get().text)


def test_the_history_is_searched_and_exported_as_text(portal, kim, asked):
    assert "1 request" in text_of(kim.get("/history?q=LEDGER+kim&phase=Pending"))
    assert "No request matches" in kim.get("/history?q=other").text
    (row,) = csv.DictReader(io.StringIO(kim.get("/history.csv").content.decode("utf-8-sig")))
    assert (row["cluster"], row["name"], row["reason"]) == ("sandbox", asked[0], f"'{WHY}")
    stranger = Visitor(portal.url)
    stranger.log_in("stranger")
    assert asked[0] not in stranger.get("/history.csv").text
    assert stranger.get(asked[1]).status_code == 403


def test_a_large_body_is_refused_before_it_is_read(kim):
    answer = kim.send("POST", "/why", headers={"Content-Length": str(2**30)}, data=b"")
    assert (answer.status_code, "64 KiB" in answer.text) == (413, True)


def test_the_page_says_which_teams_have_yet_to_approve(kim, lee, teams, form, kubectl):
    others = {"name": "security", "approvers": [group("security")]}
    both = [{"name": "leads", "approvers": [group(teams[1])]}, others]
    offer(kubectl, requesters=[group(teams[0])], approvers=[], approvalGroups=both)
    page = kim.submit(form, reason=WHY, duration="2h")
    assert "2 approvals, with one from each of leads, security" in text_of(page)
    lee.submit(lee.get(page.url), action="Approve", duration="2h")
    eventually(lambda: "1 more approval, with one from security" in text_of(kim.get(page.url)))


def test_a_way_to_cluster_admin_is_told_before_the_approve_button(kim, lee, teams, form, kubectl):
    roles = [{"name": "edit", "namespaces": ["kube-system", *teams[2]]}]
    offer(kubectl, requesters=[group(teams[0])], approvers=[group(teams[1])], roles=roles)
    page = kim.submit(form, reason=WHY, duration="2h", **{"in": "kube-system"})

    def above_the_button():
        return text_of(lee.get(page.url)).partition("Approve for")[0]

    eventually(lambda: "This leads to cluster-admin." in above_the_button())
