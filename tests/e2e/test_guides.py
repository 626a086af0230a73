"""Every guide in docs/guides, followed from top to bottom."""

import sys

import pytest

from tests.support.guides import Reader
from tests.support.manifests import CHECKOUT

GUIDES = sorted((CHECKOUT / "docs" / "guides").glob("*.md"))


@pytest.fixture(scope="module")
def sandbox(new_module_sandbox):
    return new_module_sandbox(examples=True)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """One for all, so that no guide trips over what another left."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("examples", "manifests"):
        (folder / name).symlink_to(CHECKOUT / name)
    return folder


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_the_guide_can_be_followed(sandbox, guide, checkout):
    reader = Reader(checkout, sandbox.env | {"PYTHON": sys.executable})
    reader.follow(guide.read_text())
    assert reader.commands
