"""What always applies: the persona, the core, the rules and the skills that are always on."""

from nianlun.features import guide, personas, skills
from nianlun.features.call import Call
from nianlun.features.context.lines import Line, Section, entry_line, note_line, page_line
from nianlun.model.entry import Entry, MemoryKind, digest
from nianlun.model.words import say

# Keys that are not ids have a colon in them.
PAGES = "pages:"


def pages_mark(call: Call) -> str:
    """Differs once one of the standing pages may have changed, and opens none of them."""
    query = (
        "SELECT group_concat(path || signature) FROM files"
        " WHERE path IN (?1 || 'persona.md', ?1 || 'guide.md') OR (path > ?1 || 'skills/' AND path < ?1 || 'skills0')"
    )
    return digest(f"{call.catalog.value(query, call.path() + '/')}{call.settings.context}", 6)


def page_sections(call: Call) -> list[Section]:
    persona, own_guide = personas.persona_text(call), guide.read_guide(call)
    always = [
        page_line(call, f"skill:{digest(skill.name)}", f"[{skill.name}]\n{skill.text}")
        for skill in skills.always_on(call)
    ]
    if names := skills.left_out(call):
        always.append(note_line(call, "skill:left", say("context.skills_left_out", names=", ".join(names))))
    # The built-in guide is part of the constant prompt.
    custom = "" if own_guide.built_in else guide.guide_text(call)
    return [
        Section("persona", [page_line(call, "persona:", persona)] if persona else []),
        Section("guide", [page_line(call, "guide:", custom)] if custom else []),
        Section("skills", always),
    ]


def withdrawn_pages(call: Call, held: dict[str, str], sections: list[Section]) -> list[Line]:
    """A line for each page that the chat was given and that no longer applies."""
    present = {line.key for section in sections for line in section.lines}
    gone = [key for key in held if key.partition(":")[0] in {"persona", "guide", "skill"} and key not in present]
    names = ", ".join(skill.name for skill in skills.always_on(call)) if gone else ""
    return [note_line(call, key, say(f"context.no_{key.partition(':')[0]}", names=names or "-")) for key in gone]


def _within(entries: list[Entry], chars: int) -> list[Entry]:
    kept = []
    for entry in entries:
        if len(entry.text) <= chars:
            kept.append(entry)
            chars -= len(entry.text)
    return kept


def entry_sections(call: Call) -> list[Section]:
    """Whole, unless a hand edit took them past their limits: then the latest that fit."""
    core, rules = call.settings.core, call.settings.context.rules
    limits: list[tuple[MemoryKind, int, int]] = [
        ("core", core.lines, core.lines * core.line_chars),
        ("rule", rules, rules),
    ]
    sections = []
    for kind, count, chars in limits:
        latest = _within(call.catalog.select(call.persona, [kind], newest_first=True, limit=count), chars)
        lines = [entry_line(call, entry) for entry in reversed(latest) if not entry.ended_before(call.now().date())]
        sections.append(Section(kind, lines, call.catalog.count(call.persona, [kind]) - len(latest) + len(lines)))
    return sections


def warnings(call: Call) -> list[str]:
    over = [section for section in entry_sections(call) if section.total > len(section.lines)]
    return [say(f"context.{section.name}_over", count=section.total - len(section.lines)) for section in over]
