"""Adding our row to DSH's patch file and taking it out, while every other byte stays.

DSH does not start if this file is empty or malformed. So the text is only ever spliced, at places that a YAML
parser points out, and each result is parsed again and compared before it is used.
"""

import re
from typing import Any

import yaml
from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from nianlun.model.errors import StorageError

# DSH resolves the name against the patch file's folder, so the row is the same on every machine.
ENTRY = "./nianlun/index.js"
ROW = f'{{ insert: [{{ id: nianlun, name: "{ENTRY}" }}] }}'
_MARK = "  # added by `nianlun connect dsh`"
_BREAK = r"\r\n|\r|\n"
# DSH reads YAML 1.2, in which a tab may separate and only CR and LF end a line. PyYAML reads 1.1.
_AS_DSH_READS = str.maketrans("\t\x85\u2028\u2029", " ___")


def with_row(text: str, path: object) -> str:
    rows = _rows(text, path)
    if _find(rows):
        return text
    newline = _newline(text)
    line = f"- {ROW}{_MARK}{newline}"
    if rows is None:
        changed = text + (newline if text and not text.endswith(newline) else "") + line
    elif rows.flow_style:
        at = rows.value[0].start_mark.index if rows.value else rows.end_mark.index - 1
        changed = f"{text[:at]}{ROW}{', ' if rows.value else ''}{text[at:]}"
    else:
        # First, so that the owner's own rows can override ours, and no open-ended block scalar takes it in.
        dash = _dashes(text)[0]
        at = _line_start(text, dash)
        changed = text[:dash] + line + text[at:]
    return _checked(changed, [*_shapes(_rows(line, path)), *_shapes(rows)], path)


def without_row(text: str, path: object) -> str:
    while ENTRY in text and (rows := _rows(text, path)) and (found := _find(rows)):
        row, entries, entry = found
        alone = len(entries.value) == 1
        owner, item = (rows, row) if alone else (entries, entry)
        text = _cut(text, owner, item)
        owner.value.remove(item)
        if not rows.value and not rows.flow_style:
            at = _line_start(text, rows.start_mark.index)
            text = f"{text[:at]}[]{_newline(text)}{text[at:]}"
        text = _checked(text, _shapes(rows), path)
    return text


def _newline(text: str) -> str:
    found = re.search(_BREAK, text)
    return found[0] if found else "\n"


def _line_start(text: str, at: int) -> int:
    return max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1


def _dashes(text: str) -> list[int]:
    """Where the items of block lists begin."""
    tokens: Any = yaml.scan(text.translate(_AS_DSH_READS), yaml.SafeLoader)
    return [token.start_mark.index for token in tokens if token.id == "-"]


def _rows(text: str, path: object) -> SequenceNode | None:
    """The top-level list, or None when the file holds nothing but comments. No tag is evaluated."""
    try:
        top = yaml.compose(text.translate(_AS_DSH_READS), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise StorageError("dsh.bad_patch", path=path, line=mark.line + 1 if mark else 1) from None
    if top is None or (isinstance(top, ScalarNode) and top.start_mark.index == top.end_mark.index):
        return None
    if not isinstance(top, SequenceNode):
        raise StorageError("dsh.bad_patch", path=path, line=top.start_mark.line + 1)
    for row in top.value:
        if not isinstance(row, MappingNode):
            raise StorageError("dsh.bad_patch", path=path, line=row.start_mark.line + 1)
    return top


def _field(node: Node, name: str) -> Any:
    pairs = node.value if isinstance(node, MappingNode) else ()
    return next((value for key, value in pairs if key.value == name), None)


def _find(rows: SequenceNode | None) -> tuple[Node, SequenceNode, Node] | None:
    """Our entry, however DSH or the owner has laid it out since, with the row and the list that hold it."""
    for row in rows.value if rows else ():
        if isinstance(entries := _field(row, "insert"), SequenceNode):
            for entry in entries.value:
                if (name := _field(entry, "name")) and name.value == ENTRY:
                    return row, entries, entry
    return None


def _cut(text: str, owner: SequenceNode, item: Node) -> str:
    start, end = item.start_mark.index, _end(item)
    if owner.flow_style:
        if following := re.match(r"\s*, ?", text[end:]):
            return text[:start] + text[end + following.end() :]
        return re.sub(r",\s*\Z", "", text[:start]) + text[end:]
    line_start = _line_start(text, max(dash for dash in _dashes(text) if dash < start))
    line_end = re.compile(rf"{_BREAK}|\Z").search(text, end - 1)
    return text[:line_start] + text[line_end.end() if line_end else end :]


def _end(node: Node) -> int:
    """A block collection's own end mark lies past the comments that follow it."""
    if isinstance(node, MappingNode | SequenceNode) and not node.flow_style:
        return _end(node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1])
    end: int = node.end_mark.index
    return end


def _shape(node: Node) -> str:
    return str(yaml.serialize(node, canonical=True))


def _shapes(rows: SequenceNode | None) -> list[str]:
    return [_shape(row) for row in rows.value] if rows else []


def _checked(text: str, expected: list[str], path: object) -> str:
    try:
        if (rows := _rows(text, path)) is not None and _shapes(rows) == expected:
            return text
    except StorageError:
        pass
    raise StorageError("dsh.odd_patch", path=path, row=ROW)
