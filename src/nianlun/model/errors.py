"""Expected failures. Each message names the cause and the next step."""

from nianlun.model.words import say


class NianlunError(Exception):
    """A failure to show to the caller, as opposed to a crash. `key` names its catalogue entry."""

    def __init__(self, key: str, /, **values: object) -> None:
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
