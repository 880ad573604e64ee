"""The sentence encoder: where it is installed, and turning texts into vectors."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nianlun.store import places

# Vectors are kept under this name, so it changes whenever the same text would get another vector.
NAME = "granite-107m-multilingual-1"
WIDTH = 384
WEIGHTS = "model.bin"
PIECES = "sentencepiece.bpe.model"
_MOST_PIECES = 254
# Text past this is beyond the last piece that is read, in any script.
_MOST_CHARS = 2000
# With two, a query never queues behind the background.
_AT_ONCE = 2
_START, _END, _UNKNOWN = 0, 2, 3

Floats = NDArray[np.float32]


def encoder_folder() -> Path:
    """One folder for all vaults."""
    named = os.environ.get("NIANLUN_ENCODER")
    return Path(named).expanduser() if named else places.cache_home() / "encoders" / NAME


def is_installed(folder: Path) -> bool:
    return (folder / WEIGHTS).is_file()


class Encoder:
    def __init__(self, folder: Path) -> None:
        """Raises `OSError`, `RuntimeError` or `ValueError` if the files are damaged."""
        import ctranslate2
        import sentencepiece

        # Python opens the file, since this library cannot open every Windows path that holds Chinese.
        self._pieces = sentencepiece.SentencePieceProcessor(model_proto=(folder / PIECES).read_bytes())
        self._model = ctranslate2.Encoder(
            str(folder), device="cpu", compute_type="int8", inter_threads=_AT_ONCE, intra_threads=1
        )

    def knows(self, word: str) -> bool:
        """Whether the word is common enough to be one piece of the vocabulary."""
        return any(self._pieces.piece_to_id(start + word) for start in ("", "\u2581"))

    def embed(self, texts: Sequence[str]) -> Floats:
        """One vector of length 1 for each text. Several texts take two cores."""
        if len(texts) <= _AT_ONCE:
            return np.array(list(map(self._vector, texts)))
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return np.array(list(pool.map(self._vector, texts)))

    def _vector(self, text: str) -> Floats:
        pieces = self._pieces.encode(text[:_MOST_CHARS].encode("utf-8", "replace"))[:_MOST_PIECES]
        ids = [_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces), _END]
        output = self._model.forward_batch([ids])
        first = np.asarray(output.last_hidden_state)[0, 0]
        vector: Floats = first / np.sqrt(first @ first)
        return vector
