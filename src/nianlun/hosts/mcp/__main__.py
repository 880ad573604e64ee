"""`python -m nianlun.hosts.mcp`, which is what client configurations run."""

import sys

from nianlun.hosts.mcp import serve
from nianlun.model.errors import NianlunError

try:
    serve()
except NianlunError as error:
    sys.exit(str(error))
