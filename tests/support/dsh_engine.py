"""The real engine process, after a test's own code and on a test's clock: `dsh_engine.py CODE CLOCK_FILE ...`."""

import sys
from datetime import datetime
from pathlib import Path

from nianlun.hosts.dsh.process import main

if __name__ == "__main__":
    exec(sys.argv.pop(1), {})
    clock = Path(sys.argv.pop(1))
    main((lambda: datetime.fromisoformat(clock.read_text(encoding="utf-8"))) if clock.exists() else None)
