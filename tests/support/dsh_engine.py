"""The real engine process, reading the time from a file: `dsh_engine.py CLOCK_FILE PLUGIN_FOLDER`."""

import sys
from datetime import datetime
from pathlib import Path

from nianlun.hosts.dsh.process import main

if __name__ == "__main__":
    clock = Path(sys.argv.pop(1))
    main(lambda: datetime.fromisoformat(clock.read_text(encoding="utf-8")))
