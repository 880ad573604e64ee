"""Pages: whole documents, with their fields as YAML front matter."""

import re
from collections.abc import Mapping
from typing import Any

from nianlun.model.errors import StorageError

# Front matter opens with a key, which tells it from a document that opens with a rule.
_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n([^\s#:-][^\n:]*:.*?)^---[ \t]*(?:\r?\n|\Z)", re.DOTALL | re.MULTILINE)
# Deep nesting overflows the C loader's stack, and aliases of aliases multiply without end.
_DEEPEST, _MOST_ALIASES = 20, 8


def split_front_matter(text: str, path: object) -> tuple[dict[str, Any], str]:
    """The fields and the body. Every value is a string, so a title like 2027-01-04 or `no` stays as typed."""
    match = _FRONT_MATTER.match(text)
    if not match:
        return {}, text
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    depth = aliases = 0
    try:
        for event in yaml.parse(match[1], loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if depth > _DEEPEST or aliases > _MOST_ALIASES:
                raise StorageError("store.tangled_front_matter", path=path, line=_line(event.start_mark))
        found = yaml.load(match[1], loader)
    except yaml.YAMLError as error:
        raise StorageError(
            "store.bad_front_matter", path=path, line=_line(getattr(error, "problem_mark", None))
        ) from None
    return (found, text[match.end() :]) if isinstance(found, dict) else ({}, text)


def _line(mark: Any) -> int:
    """YAML counts from 0, and from after the opening rule."""
    return int(mark.line) + 2 if mark else 2


def join_front_matter(fields: Mapping[str, Any], body: str) -> str:
    import yaml

    if not fields:
        return body
    return f"---\n{yaml.safe_dump(dict(fields), allow_unicode=True, sort_keys=False, width=2**20)}---\n{body}"
