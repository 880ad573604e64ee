"""Installing the encoder, which lets recall go by meaning as well as by words."""

from dataclasses import dataclass

from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.model.words import say
from nianlun.search.encoder import encoder_folder
from nianlun.store.places import typed_path


@dataclass(frozen=True, slots=True)
class Fetched:
    folder: str
    # False if a working encoder was there already.
    installed: bool
    message: str


@operation("encoder.fetch", agent="never")
def fetch(call: Call, folder: str | None = None) -> Fetched:
    """From the model hub, or from a `folder` that holds the two published files. Progress is in bytes."""
    from nianlun.search.install import install

    target = encoder_folder()
    installed = install(target, typed_path(folder) if folder else None, call.progress)
    return Fetched(str(target), installed, say("encoder.installed" if installed else "encoder.present"))
