"""The docs against the product."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

from cli.main import app
from controller.reconcilers import RECONCILERS

CHECKOUT = Path(__file__).parents[2]
README = CHECKOUT / "README.md"
PAGES = sorted((CHECKOUT / "docs").glob("*.md"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in README.read_text()] == []


def test_the_flags_page_has_every_flag_and_reconciler():
    commands = get_command(app).commands
    flags = [each.opts[0] for name in ("webhook", "controller") for each in commands[name].params]
    page = (CHECKOUT / "docs" / "flags.md").read_text()
    names = [*flags, *(each.name for each in RECONCILERS)]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_the_warnings_page_explains_each_code_and_no_other():
    source = (
        path for top in ("analysis", "common", "webhook") for path in (CHECKOUT / top).rglob("*.py")
    )
    codes = {
        code for path in source for code in re.findall(r'\bcode="([a-z-]+)"', path.read_text())
    }
    page = (CHECKOUT / "docs" / "warnings.md").read_text()
    assert codes == set(re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE))
