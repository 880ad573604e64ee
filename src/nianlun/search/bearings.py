"""Where personal messages, general questions and small talk lie for the encoder, told from a few examples."""

import tomllib
from contextlib import suppress
from pathlib import Path

import numpy as np
import simsimd

from nianlun.model.entry import digest
from nianlun.search.encoder import NAME, WIDTH, Encoder, Floats
from nianlun.search.postings import Array
from nianlun.search.vectors import lengths, quantised
from nianlun.store import places
from nianlun.store.files import make_folder, write_whole

_SMALL_TALK = 0.85
_NEAREST_EXAMPLES = 8


class Bearings:
    def __init__(self, encoder: Encoder) -> None:
        examples = tomllib.loads(Path(__file__).with_name("examples.toml").read_text(encoding="utf-8"))
        personal, general, self._small_talk = (
            _embedded(encoder, examples[sort]) for sort in ("personal", "general", "small_talk")
        )
        apart = personal.mean(axis=0) - general.mean(axis=0)
        self._axis = apart / np.linalg.norm(apart)
        self._middle = float(self._axis @ (personal.mean(axis=0) + general.mean(axis=0))) / 2
        self._questions = quantised(np.concatenate([personal, general]))
        self._scales = 1 / lengths(self._questions)

    def personal(self, vector: Floats) -> float:
        """Above zero for a message about the user's own affairs, below for one that anybody might send."""
        return float(self._axis @ vector) - self._middle

    def is_small_talk(self, vector: Floats) -> bool:
        return bool((self._small_talk @ vector).max() > _SMALL_TALK)

    def blandness(self, vectors: Array) -> Floats:
        """How close each quantised vector is to questions in general. A bland memory is close to every query."""
        dots = np.asarray(simsimd.cdist(vectors, self._questions, "dot", out_dtype="float32")) * self._scales
        found: Floats = np.sort(dots)[:, -_NEAREST_EXAMPLES:].mean(axis=1) / lengths(vectors)
        return found


def _embedded(encoder: Encoder, texts: list[str]) -> Floats:
    """Kept on disk, since a one-off command cannot spare the time."""
    path = places.cache_home() / "encoders" / f"examples-{digest(NAME + repr(texts))}.f32"
    with suppress(OSError, ValueError):
        kept = np.frombuffer(path.read_bytes(), np.float32).reshape(len(texts), WIDTH)
        if np.abs(kept).max() <= 1 and np.allclose(np.linalg.norm(kept, axis=1), 1):
            return kept
    vectors = encoder.embed(texts)
    with suppress(OSError):
        make_folder(path.parent)
        write_whole(path, vectors.tobytes())
    return vectors
