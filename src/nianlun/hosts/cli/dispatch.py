"""From the words on the command line to one command."""

import importlib
import re
import sys
from collections.abc import Callable

import typer

from nianlun.features import table
from nianlun.hosts.cli.generated import command_for
from nianlun.hosts.cli.usage import Command
from nianlun.model.words import say

# Commands that converse, serve or set things up. Every other one is generated from its operation.
WRITTEN = {
    "setup": "setup:setup",
    "connect": "setup:connect",
    "disconnect": "setup:disconnect",
    "uninstall": "setup:uninstall",
    "import": "commands:import_path",
    "erase": "commands:erase",
    "erase.page": "commands:erase_page",
    "erase.persona": "commands:erase_persona",
    "doctor": "commands:doctor",
    "context": "commands:context",
    "panel": "commands:panel",
    "demo": "commands:demo",
    "mcp": "commands:mcp",
}
_OPTION = re.compile(r"--?[a-z][\w-]*(=.*)?|--?", re.DOTALL)


def names() -> list[str]:
    return sorted({*WRITTEN, *table.offered()})


def application(name: str, *, dashed_text: bool = False) -> typer.Typer:
    function: Callable[..., None]
    if name in WRITTEN:
        module, _, attribute = WRITTEN[name].partition(":")
        function = getattr(importlib.import_module(f"nianlun.hosts.cli.{module}"), attribute)
    else:
        function = command_for(table.lookup(name))
    operation = table.operations().get(name)
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.command(
        cls=Command,
        help=operation.description if operation else say(f"cli.command_{name}"),
        epilog=(family := _family(name)) and f"\b\n{family}",
        context_settings={"ignore_unknown_options": dashed_text, "help_option_names": ["--help"]},
    )(function)
    return app


def dispatch(words: list[str]) -> None:
    known = set(names())
    # Not an option of its own, or a text such as "-5 hours" would be read as holding it.
    if words[-1] == "-h" and "--" not in words:
        words = [*words[:-1], "--help"]
    for size in (3, 2, 1):
        name, rest = ".".join(words[:size]), words[size:]
        if len(words) >= size and name in known:
            dashed_text = any(word.startswith("-") and not _OPTION.fullmatch(word) for word in rest)
            # On Windows, typer would expand * and %NAME% inside the user's text.
            program = f"nianlun {name.replace('.', ' ')}"
            application(name, dashed_text=dashed_text)(rest, prog_name=program, windows_expand_args=False)
            return
    if f"{words[0]}.list" in known and all(word.startswith("--") for word in words[1:2]) and "--help" not in words:
        dispatch([words[0], "list", *words[1:]])
        return
    if words[1:] not in ([], ["--help"]):
        print(say("cli.unknown_member"), _family(words[0]), sep="\n", file=sys.stderr)
        raise SystemExit(2)
    print(_family(words[0]))


def _family(name: str) -> str:
    members = [item for item in table.offered().items() if item[0].startswith(f"{name}.")]
    return "\n".join(f"nianlun {member.replace('.', ' '):<22} {operation.description}" for member, operation in members)
