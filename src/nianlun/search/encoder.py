"""The sentence encoder: where it is installed, and turning texts into vectors."""

import os
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nianlun.store import places
from nianlun.store.files import signature_of

# Vectors are kept under this name, so it changes whenever the same text would get another vector.
NAME = "granite-107m-multilingual-1"
WIDTH = 384
WEIGHTS = "model.bin"
PIECES = "sentencepiece.bpe.model"
_MOST_PIECES = 254
# Text past this is beyond the last piece that is read, in any script.
_MOST_CHARS = 2000
_BATCH_PIECES = 200
_START, _END, _UNKNOWN = 0, 2, 3

Floats = NDArray[np.float32]
# The folder, and the signature of its weights, which changes when it is fetched again.
Installed = tuple[Path, str]


def encoder_folder() -> Path:
    """One folder for all vaults."""
    named = os.environ.get("NIANLUN_ENCODER")
    return Path(named).expanduser() if named else places.cache_home() / "encoders" / NAME


def is_installed(folder: Path) -> bool:
    return (folder / WEIGHTS).is_file()


def installed() -> Installed | None:
    folder = encoder_folder()
    signature = signature_of(folder / WEIGHTS)
    return (folder, signature) if signature else None


class Encoder:
    def __init__(self, folder: Path) -> None:
        """Raises `OSError`, `RuntimeError` or `ValueError` if the files are damaged."""
        import ctranslate2
        import sentencepiece

        # Python opens the file, since this library cannot open every Windows path that holds Chinese.
        self._pieces = sentencepiece.SentencePieceProcessor(model_proto=(folder / PIECES).read_bytes())
        self._model = ctranslate2.Encoder(str(folder), device="cpu", compute_type="int8", intra_threads=1)

    def knows(self, word: str) -> bool:
        """Whether the word is common enough to be one piece of the vocabulary."""
        return any(self._pieces.piece_to_id(start + word) for start in ("", "\u2581"))

    def embed(self, texts: Sequence[str]) -> Floats:
        """One vector of length 1 for each text."""
        ids = list(map(self._ids, texts))
        vectors = np.empty((len(texts), WIDTH), np.float32)
        waiting = sorted(range(len(texts)), key=lambda row: -len(ids[row]))
        while waiting:
            # A batch is padded to its longest text, so only texts of like length go together.
            longest = len(ids[waiting[0]])
            batch = [row for row in waiting[: max(_BATCH_PIECES // longest, 1)] if len(ids[row]) >= 0.75 * longest]
            del waiting[: len(batch)]
            output = self._model.forward_batch([ids[row] for row in batch])
            vectors[batch] = np.asarray(output.last_hidden_state)[:, 0]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def _ids(self, text: str) -> list[int]:
        pieces = self._pieces.encode(text[:_MOST_CHARS].encode("utf-8", "replace"))[:_MOST_PIECES]
        return [_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces), _END]


@lru_cache(maxsize=1)
def loading(found: Installed) -> Future[Encoder]:
    """One for all vaults of a process. Loading hardly holds the GIL, so other start-up work goes on beside it."""
    return ThreadPoolExecutor(1).submit(Encoder, found[0])
