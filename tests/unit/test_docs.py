"""The docs against the product."""

import re
from pathlib import Path

import pytest

from tests.support.guides import Reader, shows

CHECKOUT = Path(__file__).parents[2]
PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md")])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    """As GitHub names anchors. MkDocs checks the site, which names some otherwise."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize(
    "page",
    [
        "```sh\nfalse | cat\ntrue\n```",
        "<!-- setup\nfalse\n-->",
        '```yaml title="a/b.yaml"\nkind: A\n```\n```sh\ngrep B a/b.yaml\n```',
    ],
)
def test_a_guide_with_a_failing_command_fails(page, tmp_path):
    with pytest.raises(AssertionError):
        Reader(tmp_path, None).follow(page)


def test_a_guide_keeps_its_variables_and_passes_over_what_is_marked(tmp_path):
    reader = Reader(tmp_path, None)
    reader.follow(
        "```sh\nA=1\n```\n<!-- not run: it fails -->\n```sh\nfalse\n```\n"
        "```console\n$ echo $A  is one; false\n1 ... one\n```"
    )
    assert reader.commands == 2


def test_output_that_a_guide_shows_must_be_printed():
    assert shows("NAME   AGE\nci     3s\n", "NAME AGE\nci ...\n")
    assert not shows("nobody\n", "no\n")


def test_the_warnings_page_explains_each_code_and_no_other():
    source = (
        path for top in ("analysis", "common", "webhook") for path in (CHECKOUT / top).rglob("*.py")
    )
    codes = {
        code for path in source for code in re.findall(r'\bcode="([a-z-]+)"', path.read_text())
    }
    page = (CHECKOUT / "docs" / "warnings.md").read_text()
    assert codes == set(re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE))
