"""The real encoder, downloaded and converted once on each machine."""

import platformdirs
import pytest

# Read now, before any test points HOME at a temporary folder.
_KEPT = platformdirs.user_cache_path("nianlun-tests", appauthor=False)


@pytest.fixture(scope="session")
def installed_encoder():
    from nianlun.search.encoder import NAME
    from nianlun.search.install import install

    install(_KEPT / NAME, None, lambda done, total: None)
    return _KEPT / NAME


@pytest.fixture
def encoder(installed_encoder, home, monkeypatch):
    """Vaults of this test, and processes that inherit its environment, use the encoder in the folder returned."""
    monkeypatch.setenv("NIANLUN_ENCODER", str(installed_encoder))
    return installed_encoder
