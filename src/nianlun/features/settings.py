"""Reading and changing settings."""

import json
from contextlib import suppress
from typing import Any

from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.model.errors import BadInput, NotFound, StorageError
from nianlun.model.settings import Settings
from nianlun.store import layout
from nianlun.store.settings_file import parse_settings, with_setting


@operation("settings.list", agent="never")
def list_settings(call: Call) -> dict[str, Any]:
    return flattened(call.settings)


def flattened(settings: Settings) -> dict[str, Any]:
    """Each setting by its dotted name."""
    flat: dict[str, Any] = {}
    for name, value in settings.model_dump(mode="json", exclude={"format"}).items():
        flat |= {f"{name}.{key}": item for key, item in value.items()} if isinstance(value, dict) else {name: value}
    return flat


@operation("settings.set", agent="never")
def set_setting(call: Call, name: str, value: Any) -> dict[str, Any]:
    """`value` may be typed as text: 30, true, ["a", "b"], or for a list its one item."""
    present = list_settings(call)
    if name not in present:
        raise NotFound("settings.unknown", known=", ".join(present))
    if isinstance(value, str) and not isinstance(present[name], str):
        value = _typed(value, isinstance(present[name], list))
    if name == "persona" and value not in call.store.personas():
        raise NotFound("settings.no_persona", known=", ".join(call.store.personas()))
    with call.change("settings.set") as change:
        change.why = name
        if name != "secret_patterns":
            change.screen(str(value))
        text = with_setting(change.read_page(layout.SETTINGS) or "", name, "" if value is None else value)
        try:
            parse_settings(text, layout.SETTINGS)
        except StorageError as error:
            raise BadInput("settings.bad_value", cause=error.values["cause"], present=present[name]) from None
        change.write_page(layout.SETTINGS, text)
    return {name: value}


def _typed(text: str, is_list: bool) -> Any:
    with suppress(ValueError):
        parsed = json.loads(text)
        if isinstance(parsed, list) == is_list:
            return parsed
    return [text] * bool(text) if is_list else text
