"""The four tools for any MCP client, over stdio."""

import os
import sys
from typing import Any

from nianlun.store import places


def serve(vault_path: str | os.PathLike[str] | None = None) -> None:
    """Serve until the client closes the pipe."""
    # The SDK takes half a second to import, which no other command should pay.
    from nianlun.hosts.mcp.server import run

    run(vault_path)


def client_config(vault_path: str | os.PathLike[str] | None = None) -> dict[str, Any]:
    """Desktop clients start with a bare PATH, so the interpreter is named in full.

    `-P` keeps a `nianlun` folder in the client's working directory from being run in our place.
    """
    server = {"command": sys.executable, "args": ["-P", "-m", "nianlun.hosts.mcp"]}
    return {"mcpServers": {"nianlun": {**server, "env": {"NIANLUN_VAULT": str(places.locate(vault_path))}}}}
