"""Sentence vectors from a pretrained encoder, computed on this machine."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from topicexplorer.errors import UserError
from topicexplorer.progress import Progress, silent

# Both libraries report usage unless these are set before they are first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

VARIABLE = "TOPICEXPLORER_ENCODER"
ENGLISH = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MEGABYTES = {ENGLISH: 24, MULTILINGUAL: 480}
COMPANIONS = "tokenizer.json", "config.json"
WEIGHTS = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model.onnx",
    "model.safetensors",
)
"""The files that can hold the network, quickest first."""
MAX_TOKENS = 256
MAX_CHARACTERS = 16 * MAX_TOKENS
TEXTS_A_STEP = 64


@dataclass(frozen=True)
class EncoderStatus:
    """`megabytes` is the size on disk, or else the most that the download takes (None if that is unknown)."""

    name: str
    megabytes: int | None
    downloaded: bool


class Encoder:
    """A tokenizer and a network. A text's vector is the mean over its first 256 tokens."""

    def __init__(self, name: str, tokenizer: Path, config: Path, weights: Path) -> None:
        from tokenizers import Tokenizer, Truncation

        from topicexplorer.text.networks import BertNetwork, OnnxNetwork

        self.name = name
        settings = Tokenizer.from_file(tokenizer)
        settings.padding, settings.truncation = None, Truncation(max_length=MAX_TOKENS)
        self._tokenizer = settings.compile()
        self._network = OnnxNetwork(weights) if weights.suffix == ".onnx" else BertNetwork(config, weights)
        self.dimensions = self._network.pooled([self._tokenizer.encode("a").ids]).shape[1]

    @property
    def english_only(self) -> bool:
        """A vocabulary too small for many languages, which still spends whole entries on English words."""
        pieces = self._tokenizer.encode("although nobody knew yesterday", add_special_tokens=False)
        return self._tokenizer.get_vocab_size() < 60_000 and len(pieces) == 4

    def embed(self, texts: Sequence[str] | pa.Array | pa.ChunkedArray, progress: Progress = silent) -> np.ndarray:
        """Float32 rows of length 1. Each depends on its own text alone."""
        strings = texts.to_pylist() if isinstance(texts, pa.Array | pa.ChunkedArray) else texts
        numbers: dict[str, int] = {}
        rows = [numbers.setdefault((text or "")[:MAX_CHARACTERS], len(numbers)) for text in strings]
        distinct = list(numbers)
        vectors = np.empty((len(distinct), self.dimensions), np.float32)
        for first in range(0, len(distinct), TEXTS_A_STEP):
            progress(first / len(distinct))
            step = slice(first, first + TEXTS_A_STEP)
            vectors[step] = self._network.pooled([self._tokenizer.encode(text).ids for text in distinct[step]])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors if len(distinct) == len(rows) else vectors[rows]


def _chosen(language: str | None, name_or_folder: str | Path | None) -> str:
    return str(name_or_folder or os.environ.get(VARIABLE) or (ENGLISH if _is_english(language) else MULTILINGUAL))


def _is_english(language: str | None) -> bool:
    return (language or "en").lower().replace("_", "-").split("-")[0] == "en"


def _on_disk(name: str, file: str) -> Path | None:
    if (folder := Path(name).expanduser()).is_dir():
        return folder / file if (folder / file).is_file() else None
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(name, file)
    except ValueError:  # Not a name that the hub could have.
        return None
    return Path(found) if isinstance(found, str) else None


def _files(name: str) -> list[Path]:
    """The tokenizer, the configuration and the weights; or nothing unless all three are on this machine."""
    weights = next(filter(None, (_on_disk(name, file) for file in WEIGHTS)), None)
    found = list(filter(None, [*(_on_disk(name, file) for file in COMPANIONS), weights]))
    return found if len(found) == 3 else []


def _download(name: str) -> None:
    from huggingface_hub import hf_hub_download, model_info
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    try:
        offered = {file.rfilename for file in model_info(name, timeout=15).siblings or ()}
        weights = [file for file in WEIGHTS if file in offered]
        if weights and offered.issuperset(COMPANIONS):
            for file in (*COMPANIONS, weights[0]):
                hf_hub_download(name, file)
    except Exception as error:  # The hub's client raises its HTTP library's errors, which differ between versions.
        size = f" (up to {MEGABYTES[name]} MB)" if name in MEGABYTES else ""
        raise UserError(
            f"The sentence encoder {name}{size} is not on this computer and could not be downloaded "
            f"({type(error).__name__}). Check its name and your internet connection, then try again. To work offline, "
            f"copy the encoder's folder here and set {VARIABLE} to it, or choose a model that needs no download, "
            "such as LDA."
        ) from error


@lru_cache(maxsize=2)
def _load(name: str) -> Encoder:
    if not _files(name) and not Path(name).expanduser().is_dir():
        _download(name)
    if not (files := _files(name)):
        raise UserError(
            f"{name} is not a sentence encoder that can be used here. "
            f"Choose one with {' and '.join(COMPANIONS)} and one of: {', '.join(WEIGHTS)}."
        )
    try:
        return Encoder(name, *files)
    except Exception as error:  # ONNX Runtime's errors have no common base class.
        raise UserError(
            f"The sentence encoder in {files[0].parent} could not be read ({error}). "
            "If it is damaged, delete that folder and fetch it again; otherwise choose another encoder."
        ) from error


def encoder_status(language: str | None = "en", name_or_folder: str | Path | None = None) -> EncoderStatus:
    """Which encoder `load_encoder` would use, and whether it must be downloaded first. Never uses the network."""
    name = _chosen(language, name_or_folder)
    if files := _files(name):
        return EncoderStatus(name, round(sum(file.stat().st_size for file in files) / 1e6), True)
    return EncoderStatus(name, MEGABYTES.get(name), False)


def load_encoder(language: str | None = "en", name_or_folder: str | Path | None = None) -> Encoder:
    """The encoder named, or else TOPICEXPLORER_ENCODER's, or else the language's default. Downloads it once."""
    encoder = _load(_chosen(language, name_or_folder))
    if encoder.english_only and not _is_english(language):
        raise UserError(
            f"The sentence encoder {encoder.name} knows only English, but the text's language is {language!r}. "
            f"Unset {VARIABLE}, or choose a multilingual encoder such as {MULTILINGUAL}."
        )
    return encoder
