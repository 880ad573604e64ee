"""Expected failures. Each message names the cause and the next step."""

import errno

from nianlun.model.words import chapter, say


def cause_of(error: OSError) -> str:
    """The system's reason, in the user's language if it is a common one. Windows words its own."""
    key = f"os_{errno.errorcode.get(error.errno or 0)}"
    if key in chapter("store") and not getattr(error, "winerror", None):
        return say(f"store.{key}")
    return error.strerror or str(error)


class NianlunError(Exception):
    """A failure to show to the caller, as opposed to a crash. `key` names its catalogue entry."""

    def __init__(self, key: str, /, **values: object) -> None:
        if isinstance(error := values.get("cause"), OSError):
            unnamed = error.filename and "path" not in values
            values["cause"] = f"{cause_of(error)} ({error.filename})" if unnamed else cause_of(error)
        super().__init__(say(key, **values))
        self.key = key
        self.values = values


class BadInput(NianlunError, ValueError):
    """The arguments cannot be used as they are."""


class NotFound(NianlunError, LookupError):
    """No such entry, page, persona or change."""


class Refused(NianlunError):
    """The gate will not let this be written: a secret, a limit, or the caller may not."""


class PersonaGone(Refused):
    """The persona that a chat began with has been removed."""


class Changed(NianlunError):
    """Going on would overwrite a later change."""


class StorageError(NianlunError):
    """The disk or a file is in the way. The vault is as it was."""
