"""mem-weave's persona, its earlier versions and its presets, which all have one shape of configuration."""

import json
from collections.abc import Iterator
from typing import Any

from nianlun.features import presets
from nianlun.features.transfer.drafts import Draft, Page, Place, Setting, document, left_out
from nianlun.features.transfer.reading import Record, nested, record, required, strings, words
from nianlun.model.words import say
from nianlun.store import layout


def current(place: Place, row: Record) -> Iterator[Draft]:
    config = record(nested(row, "config"))
    if config.get("enabled", True):
        yield Page(place, "persona", "persona.md", _page(config))
    else:
        yield Page(place, "preset", f"/{presets.FOLDER}/mem-weave.md", _page(config))
    if config.get("strict"):
        yield Setting("mode", "review")


def earlier(place: Place, row: Record) -> Iterator[Draft]:
    name = layout.slug(f"mem-weave-{required(row, 'version')}")
    page = _page(record(nested(row, "config")), words(row, "note"))
    yield Page(place, "version", f"archive/persona/{name}.md", page)


def preset(place: Place, row: Record) -> Iterator[Draft]:
    if row.get("source") == "builtin":
        yield left_out(place, "generated")
    else:
        name = layout.slug(words(row, "label") or required(row, "id"))
        page = _page(record(nested(row, "payload")), words(row, "description"))
        yield Page(place, "preset", f"/{presets.FOLDER}/{name}.md", page)


def _part(config: Record, name: str) -> Record:
    found = config.get(name)
    return found if isinstance(found, dict) and found.get("enabled", True) else {}


def _switched_on(items: Any) -> list[Record]:
    return [item for item in items or () if isinstance(item, dict) and item.get("on", True)]


def _page(config: Record, summary: str = "") -> str:
    """What the model was told becomes our fields. The whole configuration stays too, unseen by the model."""
    meta, look = _part(config, "meta"), _part(config, "appearance")
    lexicon = _part(meta, "lexicon")
    labelled = {
        "appearance": words(look, "text"),
        "relation": words(_part(meta, "relation"), "stage"),
        "mood": ", ".join(strings([_part(meta, "mood").get(name) for name in ("baseline", "bias")])),
        "lexicon": ", ".join(f"{name} → {words(lexicon, name)}" for name in sorted(lexicon)),
        "thinking": words(config, "thinkingLanguage").replace("off", ""),
    }
    cards = [
        strings([card.get(name) for name in ("title", "brief", "detail")]) for card in _switched_on(look.get("cards"))
    ]
    lines = [
        words(config, "stance"),
        *(say(f"transfer.persona_{name}", value=value) for name, value in labelled.items() if value),
        *("- " + " · ".join(card) for card in cards if card),
        # A line that needs the plugin to fill in the working directory means nothing without it.
        *(line for line in words(config, "suffix").splitlines() if "{{cwd}}" not in line),
    ]
    contracts = [words(contract, "text") for contract in _switched_on(config.get("contracts"))]
    return document(
        "\n".join(filter(None, lines)),
        summary=summary,
        self_name=words(config, "selfNamePro") or words(config, "selfNameFlash"),
        user_name=words(config, "userName"),
        character=words(config, "character"),
        tone=words(_part(config, "tone"), "text"),
        boundaries="\n".join(strings([*contracts, *strings(meta.get("taboos"))])),
        # Sorted, because the database and the export order their keys differently and must give one page.
        memweave=json.dumps(config, ensure_ascii=False, sort_keys=True),
    )
