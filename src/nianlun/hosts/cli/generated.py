"""A command for any operation of the table. Values pass as text, and the table validates them."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from nianlun.features.operation import Operation
from nianlun.hosts.cli.terminal import JsonOption, VaultOption, emit, opened, piped, progress_bar
from nianlun.model.words import say
from nianlun.store.files import decode

# Optional, but natural to give with no option name: `nianlun recall 猫`, `nianlun undo ID`.
_POSITIONAL = {"query", "id", "when"}


def command_for(operation: Operation) -> Callable[..., None]:
    def command(vault: Any, as_json: bool, **given: Any) -> None:
        arguments = {name: value for name, value in given.items() if value is not None}
        with opened(vault) as open_vault:
            if arguments.get("text") == "-":
                arguments["text"] = decode(piped(), say("cli.input"))[0].replace("\r\n", "\n").rstrip("\n")
            with progress_bar(operation.description) as progress:
                result = open_vault.perform(operation.name, arguments, progress=progress)
            emit(result, as_json)
        if getattr(result, "status", None) == "refused":
            raise typer.Exit(1)

    schema = operation.parameters.model_json_schema()
    parameters = [
        _parameter(name, shape, name in schema.get("required", ()), first=index == 0)
        for index, (name, shape) in enumerate(schema["properties"].items())
    ]
    parameters += [_declare("vault", VaultOption, None), _declare("as_json", JsonOption, False)]
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _declare(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _parameter(name: str, shape: dict[str, Any], required: bool, first: bool) -> inspect.Parameter:
    default = shape.get("default")
    shape = next((option for option in shape.get("anyOf", ()) if option.get("type") != "null"), shape)
    base: Any = list[str] if shape.get("type") == "array" else str
    notes = [" | ".join(map(str, shape.get("enum", ()))), f"[{default}]" if default not in (None, "", []) else ""]
    hint = " ".join(filter(None, notes)) or None
    if required:
        return _declare(name, Annotated[base, typer.Argument(help=hint)], inspect.Parameter.empty)
    if first and name in _POSITIONAL:
        return _declare(name, Annotated[base | None, typer.Argument(help=hint)], None)
    base = bool if shape.get("type") == "boolean" else base
    return _declare(name, Annotated[base | None, typer.Option(help=hint)], None)
