"""`/nianlun`: the owner's commands in a chat. They cost no tokens, but DSH keeps their output in the chat's log."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import get_args

from nianlun.api.chat import Chat
from nianlun.api.show import plain
from nianlun.api.vault import Vault
from nianlun.features.inbox import Item
from nianlun.language.secrets import mask
from nianlun.language.shorten import one_line
from nianlun.model.errors import BadInput
from nianlun.model.settings import Mode
from nianlun.model.words import chapter, say

_ROWS = 10
_ROW_CHARS = 200
_INBOX_USAGE = "inbox accept ID | inbox reject ID | inbox keep ID"


@dataclass(frozen=True, slots=True)
class Standing:
    """What only the bridge knows of the plugin's state."""

    lost: Sequence[str]
    serves_preset: bool
    plugin_is_current: bool


@dataclass(frozen=True, slots=True)
class Typed:
    vault: Vault
    chat: Chat
    rest: str
    standing: Standing


def run(vault: Vault, chat: Chat, line: str, standing: Standing) -> str:
    verb, *rest = line.strip().split(maxsplit=1) or ["status"]
    command = _COMMANDS.get(_english(verb))
    if not command:
        raise BadInput("dsh.unknown_command", usage=say("dsh.help"))
    text = command(Typed(vault, chat, "".join(rest), standing))
    return mask(text, vault.engine.store.settings.secret_patterns)


def _english(word: str) -> str:
    """Each word of a command may be typed in either language."""
    words = (entry for key, entry in chapter("dsh").items() if key.startswith("word_"))
    return next((entry["en"] for entry in words if entry["zh"] == word), word.lower())


def _row(typed: Typed, text: str) -> str:
    """Masked before it is cut, since half a secret would not be recognised."""
    return one_line(mask(text, typed.vault.engine.store.settings.secret_patterns), _ROW_CHARS)


def _status(typed: Typed) -> str:
    standing = typed.standing
    lines = [plain(typed.chat.command("status")), _switches(typed)]
    lines += [say("dsh.lost", feature=say(f"dsh.feature_{feature}")) for feature in standing.lost]
    lines += [] if standing.serves_preset else [say("dsh.preset_left_out")]
    lines += [] if standing.plugin_is_current else [say("dsh.outdated")]
    return "\n".join(lines)


def _search(typed: Typed) -> str:
    hits = typed.chat.command("recall", query=typed.rest, limit=_ROWS)
    return plain([_row(typed, plain(hit)) for hit in hits])


def _undo(typed: Typed) -> str:
    return plain(typed.chat.command("undo", id=typed.rest or None, chat=typed.chat.id))


def _reload(typed: Typed) -> str:
    typed.vault.engine.store.refresh(force=True)
    typed.vault.engine.search.catch_up(wait=False)
    return say("dsh.reloaded")


def _persona(typed: Typed) -> str:
    if typed.rest:
        return plain(typed.chat.command("persona.switch", name=typed.rest))
    names = ", ".join(row.name for row in typed.chat.command("persona.list"))
    return say("dsh.personas", names=names, active=typed.vault.engine.store.settings.persona)


def _preset(typed: Typed) -> str:
    if typed.rest:
        return plain(typed.chat.command("preset.apply", name=typed.rest))
    return say("dsh.presets", names=", ".join(row.name for row in typed.chat.command("preset.list")))


def _mode(typed: Typed) -> str:
    if typed.rest:
        if _english(typed.rest) not in get_args(Mode):
            raise BadInput("dsh.usage", usage="mode auto | review | manual")
        typed.chat.command("settings.set", name="mode", value=_english(typed.rest))
    mode = typed.vault.engine.store.settings.mode
    return say("dsh.mode", mode=mode, meaning=say(f"setup.mode_{mode}"))


def _incognito(typed: Typed) -> str:
    match [_english(word) for word in typed.rest.split()]:
        case [] | ["on"]:
            switches = {"reads": False, "writes": False}
        case ["off"]:
            switches = {"reads": True, "writes": True}
        case ["read" | "write" as what, "on" | "off" as position]:
            switches = {f"{what}s": position == "on"}
        case _:
            raise BadInput("dsh.usage", usage="incognito [on | off | read on | read off | write on | write off]")
    typed.chat.command("chat.switch", **switches)
    return _switches(typed)


def _switches(typed: Typed) -> str:
    state = typed.vault.engine.chats.find(typed.chat.id)
    reads, writes = (
        say("dsh.word_on" if on else "dsh.word_off") for on in (not state or state.reads, not state or state.writes)
    )
    persona = state.persona if state and state.turn else typed.vault.engine.store.settings.persona
    return say("dsh.switches", persona=persona, reads=reads, writes=writes)


def _dream(typed: Typed) -> str:
    words = [_english(word.lstrip("-")) for word in typed.rest.split()]
    dry_run = "dry-run" in words
    match [word for word in words if word != "dry-run"]:
        case []:
            return plain(typed.chat.command("dream", dry_run=dry_run))
        case ["since", *day] if day:
            return plain(typed.chat.command("dream", dry_run=dry_run, since=" ".join(day)))
        case _:
            raise BadInput("dsh.usage", usage="dream [dry-run] [since 2027-01-31]")


def _inbox(typed: Typed) -> str:
    verb, *ids = typed.rest.split() or [""]
    match _english(verb), ids:
        case "", _:
            return _waiting(typed)
        case "accept" | "reject" as decision, [_, *_]:
            return plain(typed.chat.command(f"inbox.{decision}", ids=ids))
        case "keep", [side, *_]:
            return plain(typed.chat.command("conflict.resolve", id=side, keep=ids))
        case _:
            raise BadInput("dsh.usage", usage=_INBOX_USAGE)


def _waiting(typed: Typed) -> str:
    items: list[Item] = typed.chat.command("inbox.list", limit=_ROWS + 1)
    lines = []
    for item in items[:_ROWS]:
        lines.append(f"{item.id}  {item.reason}")
        sides = [plain(side) for side in item.others] if item.sort == "conflict" else [item.text]
        lines += [f"    {_row(typed, side)}" for side in sides]
    lines += [say("dsh.more")] * (len(items) > _ROWS)
    return "\n".join([*lines, say("dsh.usage", usage=_INBOX_USAGE)]) if items else plain(items)


_COMMANDS: dict[str, Callable[[Typed], str]] = {
    "status": _status,
    "search": _search,
    "undo": _undo,
    "reload": _reload,
    "persona": _persona,
    "preset": _preset,
    "mode": _mode,
    "incognito": _incognito,
    "dream": _dream,
    "inbox": _inbox,
    "help": lambda _: say("dsh.help"),
}
