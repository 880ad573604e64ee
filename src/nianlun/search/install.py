"""Getting the encoder's published files, and converting them once to the form that runs."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from filelock import FileLock

from nianlun.model.errors import BadInput, NianlunError, StorageError
from nianlun.search.encoder import PIECES, WEIGHTS, Encoder, is_installed
from nianlun.store.files import make_folder, rename

REPOSITORY = "ibm-granite/granite-embedding-107m-multilingual"
_REVISION = "d6cffd338414d6a1c1f5decfad5fec62eebc90d5"
_TENSORS = "model.safetensors"
_FILES = {
    PIECES: (5_069_051, "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865"),
    _TENSORS: (214_000_232, "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283"),
}
_TOTAL_BYTES = sum(size for size, _ in _FILES.values())
_ANSWER_SECONDS = 6
_LAYERS, _HEADS = 6, 12

Progress = Callable[[int, int], None]


def install(target: Path, source: Path | None, progress: Progress) -> bool:
    """Fill `target` from the published files in `source`, else from the hub. False if it works already."""
    try:
        make_folder(target)
        with FileLock(target / "install.lock"):
            if _works(target):
                return False
            if source:
                _convert(_checked(source), target)
                return True
            # Left in place after a failure, so that the next try does not fetch a finished file again.
            downloads = target / "download"
            _download(downloads, progress)
            try:
                _convert(_checked(downloads), target)
            finally:
                shutil.rmtree(downloads, ignore_errors=True)
            return True
    except OSError as error:
        raise StorageError("encoder.cannot_write", path=target, cause=error) from error


def _works(folder: Path) -> bool:
    try:
        return is_installed(folder) and bool(np.isfinite(Encoder(folder).embed(["年轮"])).all())
    except (OSError, RuntimeError, ValueError):
        return False


def _checked(folder: Path) -> Path:
    for name, (_, checksum) in _FILES.items():
        try:
            with (folder / name).open("rb") as file:
                found = hashlib.file_digest(file, "sha256").hexdigest()
        except (FileNotFoundError, NotADirectoryError):
            raise BadInput("encoder.file_missing", folder=folder, name=name, repository=REPOSITORY) from None
        except OSError as error:
            raise StorageError("store.unreadable", path=folder / name, cause=error) from error
        if found != checksum:
            raise BadInput("encoder.file_differs", name=name, repository=REPOSITORY)
    return folder


def _download(folder: Path, progress: Progress) -> None:
    # The library reads this when it is first imported.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub as hub
    from huggingface_hub.utils.tqdm import tqdm

    endpoint = (os.environ.get("HF_ENDPOINT", "").strip() or "https://huggingface.co").rstrip("/")
    done = 0

    class Reporting(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**{**options, "disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(min(done + int(self.n), _TOTAL_BYTES), _TOTAL_BYTES)

    try:
        # The download itself waits as long as HF_HUB_*_TIMEOUT say, and retries. This one question does neither.
        probe = hub.hf_hub_url(REPOSITORY, PIECES, revision=_REVISION, endpoint=endpoint)
        hub.get_hf_file_metadata(probe, token=False, timeout=_ANSWER_SECONDS, endpoint=endpoint)
        for name, (size, _) in _FILES.items():
            hub.hf_hub_download(
                REPOSITORY, name, revision=_REVISION, local_dir=folder, endpoint=endpoint, token=False,
                tqdm_class=Reporting,
            )  # fmt: skip
            done += size
            progress(done, _TOTAL_BYTES)
    # The library lets through the errors of whichever HTTP client and transfer engine it was released with.
    except Exception as error:
        host = urlsplit(endpoint).netloc.rpartition("@")[2] or "HF_ENDPOINT"
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise NianlunError("encoder.unreachable", host=host, cause=cause, repository=REPOSITORY) from error


def _convert(source: Path, target: Path) -> None:
    model = _specification(source / _TENSORS)
    with TemporaryDirectory(dir=target) as scratch:
        model.save(scratch)
        # The model is given ids, and 250,000 strings that nobody reads would cost time and memory at each start.
        Path(scratch, "vocabulary.json").write_text(json.dumps(["<unk>"]), encoding="utf-8")
        shutil.copyfile(source / PIECES, Path(scratch, PIECES))
        # The weights go last: with them there, the folder counts as installed.
        for path in sorted(Path(scratch).iterdir(), key=lambda path: path.name == WEIGHTS):
            rename(path, target / path.name)


def _specification(path: Path) -> Any:
    import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16)
    from ctranslate2 import specs
    from safetensors.numpy import load_file

    tensors = load_file(path)

    def tensor(name: str) -> Any:
        return tensors.pop(name).astype(np.float32)

    def linear(spec: Any, *names: str) -> None:
        spec.weight = np.concatenate([tensor(f"{name}.weight") for name in names])
        spec.bias = np.concatenate([tensor(f"{name}.bias") for name in names])

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = tensor(f"{name}.LayerNorm.weight"), tensor(f"{name}.LayerNorm.bias")

    encoder = specs.TransformerEncoderSpec(
        _LAYERS, _HEADS, pre_norm=False, activation=specs.Activation.GELU, layernorm_embedding=True
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = tensor("embeddings.word_embeddings.weight")
    # RoBERTa counts positions from 2, and every token has the first token type.
    positions = tensor("embeddings.position_embeddings.weight")[2:]
    encoder.position_encodings.encodings = positions + tensor("embeddings.token_type_embeddings.weight")[0]
    norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        name = f"encoder.layer.{number}"
        linear(layer.self_attention.linear[0], *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        linear(layer.self_attention.linear[1], f"{name}.attention.output.dense")
        norm(layer.self_attention.layer_norm, f"{name}.attention.output")
        linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{name}.output.dense")
        norm(layer.ffn.layer_norm, f"{name}.output")
    model = specs.TransformerEncoderModelSpec(encoder)
    model.config.layer_norm_epsilon = 1e-12
    model.register_vocabulary([str(id) for id in range(model.get_vocabulary_size())])
    model.validate()
    model.optimize(quantization="int8")
    return model
