import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import nianlun

_SAMPLES = Path(__file__).parents[1] / "fixtures/import-samples"


@pytest.fixture
def samples(tmp_path):
    """A copy, so that a test may change it."""
    return Path(shutil.copytree(_SAMPLES, tmp_path / "samples"))


@pytest.fixture
def weave(samples):
    """Builds mem-weave's database at a schema, after any further SQL."""

    def build(schema=7, sql=""):
        path = samples / "memweave/memweave.db"
        scripts = ["memweave-v7.sql", *["upgrade-to-v15.sql"] * (schema == 15)]
        with closing(sqlite3.connect(path)) as database:
            database.executescript("".join(path.with_name(name).read_text("utf-8") for name in scripts) + sql)
        return path

    return build


@pytest.fixture
def jsonl(tmp_path):
    """Writes records, or lines that are given as text, to a file."""

    def write(*records, name="memories.jsonl"):
        lines = (record if isinstance(record, str) else json.dumps(record, ensure_ascii=False) for record in records)
        (tmp_path / name).write_text("\n".join(lines) + "\n", "utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def other_vault(tmp_path, clock):
    with nianlun.open(tmp_path / "other", now=clock) as opened:
        yield opened
