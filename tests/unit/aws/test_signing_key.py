"""A controller that was given no rights on the key's Secret."""

from types import SimpleNamespace

import pytest

from common.errors import GrantkeeperError
from common.kube.errors import ApiError
from controller.families.aws import irsasetup_keys


def forbidden(*_):
    raise ApiError("secrets is forbidden", 403)


def test_only_a_generated_key_needs_rights_in_kube_system():
    client = SimpleNamespace(request=lambda *_: {"keys": [{"kid": "the API server's"}]})
    run = SimpleNamespace(cluster=SimpleNamespace(client=client, fetch=forbidden))
    assert irsasetup_keys.public_keys(run, generate=False) == [{"kid": "the API server's"}]
    with pytest.raises(GrantkeeperError, match=r"irsa\.signingKey=always"):
        irsasetup_keys.public_keys(run, generate=True)
