"""Reaching a server that the owner named: their model's endpoint, or SiYuan."""

import os
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from nianlun.model.errors import BadInput

if TYPE_CHECKING:
    import httpx

_LOCAL = ("localhost", "127.0.0.1", "::1")


def connect(url: str, scheme: str, variable: str, seconds: float) -> "httpx.Client":
    """A client that sends the credential in the environment variable, if it is set, to this server alone."""
    import httpx

    url = url.strip()
    credential = os.environ.get(variable, "").strip()
    if not (credential.isascii() and credential.isprintable()):
        raise BadInput("remote.bad_credential")
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise BadInput("remote.bad_url")
        return httpx.Client(
            base_url=url,
            headers={"Authorization": f"{scheme} {credential}"} if credential else {},
            timeout=httpx.Timeout(seconds, connect=10),
            # A system proxy would otherwise be handed what is meant to stay on this machine.
            trust_env=parts.hostname not in _LOCAL,
        )
    except BadInput:
        raise
    except (ValueError, httpx.InvalidURL):
        raise BadInput("remote.bad_url") from None
    except ImportError:
        raise BadInput("remote.socks") from None
