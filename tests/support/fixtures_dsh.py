"""The real DeepSeek Harness."""

from contextlib import closing

import pytest


@pytest.fixture
def bare_dsh(tmp_path):
    """Not connected yet."""
    from support.dsh import Dsh

    with closing(Dsh(tmp_path)) as host:
        yield host


@pytest.fixture
def dsh(bare_dsh):
    bare_dsh.connect()
    return bare_dsh
