"""Every guide in docs/guides, followed from top to bottom."""

import sys

import pytest

from tests.support.guides import Reader
from tests.support.manifests import CHECKOUT

GUIDES = sorted((CHECKOUT / "docs" / "guides").glob("*.md"))


@pytest.fixture(scope="module")
def sandbox(new_module_sandbox):
    return new_module_sandbox(examples=True)


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_the_guide_can_be_followed(sandbox, guide, tmp_path):
    for name in ("examples", "manifests"):
        (tmp_path / name).symlink_to(CHECKOUT / name)
    reader = Reader(tmp_path, sandbox.env | {"PYTHON": sys.executable})
    reader.follow(guide.read_text())
    assert reader.commands
