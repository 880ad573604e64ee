"""Looking at a vault from outside, as its owner's editor would."""

import subprocess
import sys


def file_of(vault, text):
    """The one Markdown file of the vault that holds `text`."""
    (path,) = [p for p in (vault.path / "personas").rglob("*.md") if text.encode() in p.read_bytes()]
    return path


def edit_by_hand(vault, path, change):
    """Rewrite a file, and let the vault notice as it would a second later."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = path.read_bytes().decode() if path.exists() else ""
    path.write_bytes(change(text).encode())
    vault.engine.store.refresh(force=True)


def texts(hits):
    return [hit.text for hit in hits]


def every_byte(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


def files_holding(text, *folders):
    return [path for path, data in every_byte(*folders).items() if text.encode() in data]


def nianlun_command(*arguments, **options):
    """Run the real command in a process of its own."""
    command = [sys.executable, "-m", "nianlun", *map(str, arguments)]
    options = {"input": "", "encoding": "utf-8", "timeout": 120, **options}
    return subprocess.run(command, capture_output=True, check=False, **options)
