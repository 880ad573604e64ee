"""Filling a vault quickly, and asking it things."""

import json


def load(vault, *records, wait=True):
    """Texts are diary lines, since those never conflict with each other."""
    path = vault.path.parent / "load.jsonl"
    lines = [{"text": record, "kind": "diary"} if isinstance(record, str) else record for record in records]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    vault.import_path(path, wait=wait)


def found(vault, query, **options):
    return [hit.text for hit in vault.recall(query, **options)]


def related(vault, message, previous=""):
    return [match.entry.text for match in vault.engine.search.related("default", message, previous)]


def numbered(count):
    return [f"Parcel p{number}x went to depot d{number % 7}" for number in range(count)]
