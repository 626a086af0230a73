"""A request in one browser, approved in another of a phone's size. axe checks each page."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support import browser as browsers
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(not browsers.PROGRAM, reason="there is no chromium on PATH")
LOUD = "The ledger is stuck <img src=x onerror=alert(1)> " + "x" * 60
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "device_scale_factor": 2}


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with browsers.chromium() as running:
        yield running


@contextmanager
def opened(browser, **options):
    problems = []
    with browser.new_context(**options) as context:
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("console", lambda e: "Content Security" in e.text and problems.append(e.text))
        page.on(
            "request", lambda e: e.url.startswith("http://127.0.0.1:") or problems.append(e.url)
        )
        yield page
    assert problems == []


def log_in(page, address, name, group):
    page.goto(address)
    page.get_by_role("link", name="Log in").click()
    page.get_by_label("Name").fill(name)
    page.get_by_label("Groups").fill(group)
    page.keyboard.press("Enter")
    page.get_by_text(f"Logged in as {name}").wait_for()


def check(page, name):
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        result = Axe().run(page)
        assert result.violations_count == 0, result.generate_report()
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{scheme}.png"), full_page=True)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name


def test_a_refusal_becomes_access_and_the_access_ends(sandbox, portal, teams, browser):
    staff, leads, (place, other) = teams
    kim = sandbox.person("kim", staff)
    refusal = kim("get", "secrets", "-n", place, check=False).stderr
    with opened(browser, **PHONE) as asker, opened(browser, **PHONE) as phone:
        asker.goto(portal.url)
        check(asker, "login")
        log_in(asker, portal.url, "kim", staff)
        check(asker, "home")
        asker.get_by_role("link", name="History").click()
        check(asker, "history-empty")
        asker.get_by_role("link", name="Refused?").click()
        asker.get_by_label("Paste").fill(refusal)
        asker.get_by_role("button", name="Explain").click()
        check(asker, "why")
        asker.get_by_role("link", name="Ask for prod").click()
        expect(asker.get_by_label(place)).to_be_checked()
        asker.get_by_label(other).check()
        asker.get_by_label("Why do you need it?").fill(LOUD)
        check(asker, "ask")
        asker.get_by_role("button", name="Send the request").press("Enter")
        expect(asker.locator(".badge")).to_have_text("Waiting")

        log_in(phone, asker.url, "lee", leads)
        expect(phone.locator("blockquote")).to_have_text(LOUD)
        expect(phone.locator("#roles")).to_contain_text("Read Secrets")
        expect(phone.locator("#state")).to_contain_text("whatever the workloads there may do")
        check(phone, "approve")
        phone.get_by_role("link", name="Access", exact=True).tap()
        check(phone, "home-approver")
        phone.get_by_role("link", name="kim").tap()
        phone.get_by_label("Approve for").select_option("30m")
        phone.get_by_label(other).uncheck()
        phone.get_by_text("Add a note").tap()
        phone.get_by_label("Your note").fill("Only the first")
        assert not kim.can_i("get", "secrets", "-n", place)
        phone.get_by_role("button", name="Approve").tap()
        expect(phone.get_by_role("status")).to_contain_text("You approved it.")

        expect(asker.locator("#state")).to_contain_text("29 min left")
        expect(asker.locator("#state")).to_contain_text("Only the first")
        eventually(lambda: kim("get", "secrets", "-n", place, check=False).ok)
        assert not kim.can_i("get", "secrets", "-n", other)
        check(asker, "active")
        asker.get_by_role("button", name="End now").click()
        eventually(lambda: not kim.can_i("get", "secrets", "-n", place))
        expect(phone.locator(".badge")).to_have_text("Ended")
        asker.get_by_role("link", name="Ask again").wait_for()
        check(asker, "ended")
        asker.get_by_role("link", name="Ask again").click()
        expect(asker.get_by_label("Why do you need it?")).to_have_value(LOUD)
        asker.get_by_role("link", name="History").click()
        asker.set_viewport_size({"width": 1100, "height": 700})
        check(asker, "history")


def test_someone_whom_no_policy_lists_and_a_page_that_is_not_there(portal, browser):
    with opened(browser, **PHONE) as page:
        log_in(page, portal.url, "nobody", "")
        expect(page.locator("main")).to_contain_text("No policy lists you")
        check(page, "home-empty")
        page.goto(f"{portal.url}/requests/sandbox/default/none")
        expect(page.locator("main")).to_contain_text("you cannot see this")
        check(page, "problem")
