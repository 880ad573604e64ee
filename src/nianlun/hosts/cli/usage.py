"""A command that was typed wrongly gets its cause and the next step from the catalogue."""

import sys
from typing import Any, NoReturn

import typer
from typer.core import TyperCommand

from nianlun.model.words import say

# Of its usage errors, typer exports only one.
_UsageError: Any = typer.BadParameter.__base__


class Command(TyperCommand):
    allow_extra_args = True

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            if super().parse_args(ctx, args):
                _stop(ctx, say("cli.extra_words"))
        except _UsageError as error:
            _stop(ctx, self._cause(error))
        return []

    def _cause(self, error: Any) -> str:
        if parameter := getattr(error, "param", None):
            name = parameter.opts[0] if parameter.param_type_name == "option" else parameter.name.upper()
            hint = f"\n  {name}  {parameter.help}" if parameter.help else ""
            return say("cli.bad_value" if type(error) is typer.BadParameter else "cli.missing", name=name) + hint
        name = getattr(error, "option_name", "")
        if any(name in (*known.opts, *known.secondary_opts) for known in self.params):
            return say("cli.bad_value", name=name)
        options = (known.opts[0] for known in self.params if known.param_type_name == "option")
        return say("cli.no_option", name=name, known=", ".join(options))


def _stop(ctx: Any, cause: str) -> NoReturn:
    print(cause, say("cli.see_help", command=ctx.command_path), sep="\n", file=sys.stderr)
    raise typer.Exit(2)
