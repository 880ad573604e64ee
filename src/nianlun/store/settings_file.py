"""Reading `nianlun.toml`, and changing one value of it while the owner's comments stay."""

import tomllib
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from nianlun.model.errors import StorageError
from nianlun.model.settings import FORMAT, Settings
from nianlun.model.words import chapter, say


def causes(error: ValidationError) -> str:
    """What was wrong with each field. The values are left out, since one may be a secret."""
    return "; ".join(f"{'.'.join(map(str, fault['loc']))}: {_cause(fault)}" for fault in error.errors()[:5])


def _cause(fault: ErrorDetails) -> str:
    """The commonest faults are in the catalogue, and the rest stay in pydantic's English."""
    key, values = f"fault_{fault['type']}", dict(fault.get("ctx", {}))
    if "expected" in values:
        values["expected"] = str(values["expected"]).replace(" or ", say("operation.or"))
    return say(f"operation.{key}", **values) if key in chapter("operation") else fault["msg"]


def parse_settings(text: str, path: object) -> Settings:
    try:
        data = tomllib.loads(text)
        if isinstance(found := data.get("format"), int) and found > FORMAT:
            raise StorageError("store.newer_format", path=path, found=found, known=FORMAT)
        return Settings.model_validate(data)
    except tomllib.TOMLDecodeError as error:
        raise StorageError("store.bad_settings", path=path, cause=error) from None
    except ValidationError as error:
        raise StorageError("store.bad_settings", path=path, cause=causes(error)) from None


def with_setting(text: str, name: str, value: Any) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    *sections, last = name.split(".")
    table: Any = document
    for section in sections:
        table = table.setdefault(section, tomlkit.table())
    table[last] = value
    return tomlkit.dumps(document)
