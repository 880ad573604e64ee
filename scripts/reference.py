"""Write docs/reference/ from the table of operations, the tools and the settings."""

import json
from pathlib import Path
from typing import Any

from nianlun.api import tools
from nianlun.features import table
from nianlun.features.settings import flattened
from nianlun.hosts.cli import command_names, dispatch
from nianlun.model.settings import Settings
from nianlun.model.words import say, speaking

FOLDER = Path(__file__).parent.parent / "docs" / "reference"
NOTICE = "<!-- Written by scripts/reference.py. -->"
AGENT = {
    "read": "may",
    "write": "may",
    "gated": "through the gate",
    "propose": "proposes",
    "ask": "asks the person",
    "never": "no",
}


def rows(heading: tuple[str, ...], body: list[tuple[str, ...]]) -> str:
    lines = [heading, ("---",) * len(heading), *body]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def usage(name: str) -> str:
    import typer.main

    words = [name.replace(".", " ")]
    for parameter in typer.main.get_command(dispatch.application(name)).params:
        if parameter.param_type_name == "argument":
            word = str(parameter.name).upper() + "…" * (parameter.nargs == -1)
            words.append(word if parameter.required else f"[{word}]")
        elif parameter.name not in {"vault", "as_json"}:
            words.append(f"[{'/'.join([parameter.opts[0], *parameter.secondary_opts])}]")
    return " ".join(words)


def cli() -> str:
    operations, order = table.operations(), command_names()
    names = sorted(
        (name for name in dispatch.names() if name.split(".")[0] in order),
        key=lambda name: order.index(name.split(".")[0]),
    )
    body = [
        (f"`{usage(name)}`", operations[name].description, AGENT[operations[name].agent])
        if name in operations
        else (f"`{usage(name)}`", say(f"cli.command_{name}"), "")
        for name in names
    ]
    return f"""# Command line

`nianlun COMMAND --help` gives the values that an option takes. Commands take `--vault FOLDER`, and those that print data take `--json`. A text of `-` is read from standard input. The exit status is 1 for a failure or a refusal, and 2 for wrong usage.

In Python, `nianlun persona show --name X` is `vault.run("persona.show", name="X")`.

{rows(("`nianlun …`", "Does", "The agent"), body)}
"""  # noqa: E501


def cost() -> int:
    return len(json.dumps(tools.definitions(), ensure_ascii=False, separators=(",", ":")) + tools.instructions())


def tool_page() -> str:
    with speaking("zh"):
        chinese = cost()
    parts = [
        "# Tools",
        f"The four tools as compact JSON, with the constant prompt, cost {cost():,} characters in English and "
        f"{chinese:,} in Chinese. Arguments that a description names but does not declare are accepted too.",
        f"## The constant prompt\n\n```text\n{tools.instructions()}\n```",
    ]
    for tool in tools.definitions():
        declared = ", ".join(f"`{name}`" for name in tool["parameters"]["properties"])
        parts.append(f"## `{tool['name']}`\n\n```text\n{tool['description']}\n```\n\nDeclared: {declared}.")
        if "action" in tool["parameters"]["properties"]:
            parts.append(
                "\n".join(
                    f"- `{tools.signature(one)}`: {one.description}" for one in tools.actions(tool["name"]).values()
                )
            )
    return "\n\n".join(parts) + "\n"


def settings() -> str:
    defaults: dict[str, Any] = flattened(Settings())
    body = [
        (f"`{name}`", f"`{json.dumps(value)}`", say(f"setting.{name.replace('.', '_')}"))
        for name, value in defaults.items()
    ]
    return f"""# Settings

Change one on the panel's Settings page, with `nianlun settings set NAME VALUE`, or in the vault's `nianlun.toml`. A new vault takes its `language` from the system.

{rows(("Name", "Default", "Meaning"), body)}

## Environment

{rows(("Variable", "Meaning"), ENVIRONMENT)}
"""  # noqa: E501


ENVIRONMENT: list[tuple[str, ...]] = [
    ("`NIANLUN_VAULT`", "The vault, unless `--vault` names one"),
    ("`NIANLUN_HOME`", "A folder for the cache and the state, in place of the system's"),
    ("`NIANLUN_ENCODER`", "A converted encoder, in place of the one in the cache"),
    ("`HF_ENDPOINT`", "A mirror to fetch the encoder from"),
    ("`DSH_HOME`", "DSH's home folder"),
]


def pages() -> dict[str, str]:
    with speaking("en"):
        written = {"cli.md": cli(), "tools.md": tool_page(), "settings.md": settings()}
    return {name: f"{NOTICE}\n{text}" for name, text in written.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8", newline="\n")
