"""The sentence model: where its files are, fetching them, and text as vectors. Importing this costs nothing."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from knowledge_lake.errors import KnowledgeError

if TYPE_CHECKING:
    from knowledge_lake.search.encoder import Encoder, Vectors

NAME = "Xenova/all-MiniLM-L6-v2"
_WEIGHTS = "onnx/model_quantized.onnx"
_TOKENIZER = "tokenizer.json"
_PATIENCE = 5  # seconds
_WITHOUT = f"set KNOWLEDGE_MODEL to a folder with {_TOKENIZER} and {_WEIGHTS}, or to 'none' to rank by words alone"


def turned_off() -> bool:
    """Whether the user asked for no model."""
    return _choice().lower() == "none"


def installed() -> bool:
    """Whether `embed` can run without the network."""
    return _files() is not None


def reads(text: str) -> bool:
    """Whether `text` is mostly in Latin letters. To the model, all texts in another script look alike."""
    return text.isascii() or sum(char > "\u024f" for char in text if char.isalpha()) * 2 < sum(map(str.isalpha, text))


def download() -> None:
    """Fetch the model unless it is here or turned off. Raises KnowledgeError if it cannot be had."""
    if turned_off() or installed():
        return
    if _choice():
        raise KnowledgeError(f"There is no model in {_choice()}. Unset KNOWLEDGE_MODEL, or {_WITHOUT}.")
    from httpx2 import HTTPError
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        # The download retries for a long time when offline; this one request does not.
        get_hf_file_metadata(hf_hub_url(NAME, _TOKENIZER), timeout=_PATIENCE)
        for name in (_TOKENIZER, _WEIGHTS):
            hf_hub_download(NAME, name, cache_dir=_hub_cache())
    except (OSError, HTTPError) as error:
        raise KnowledgeError(
            f"Could not download the model {NAME} ({type(error).__name__}). "
            f"Run `knowledge index` when you are online, or {_WITHOUT}."
        ) from error


def embed(texts: Sequence[str]) -> "Vectors":
    """One float32 row of unit length per text. Raises KnowledgeError without a working model."""
    return encoder().embed(texts)


def encoder() -> "Encoder":
    """The loaded model, shared by all threads."""
    files = _needed_files()
    from knowledge_lake.search.encoder import load

    return load(*files)


def fingerprint() -> str:
    """What tells one model's vectors from another's. It does not load the model."""
    return "-".join(f"{os.path.getsize(file):x}" for file in _needed_files())


def cache_folder() -> str:
    """The user's folder for what can be made again."""
    return os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")


def _choice() -> str:
    return os.environ.get("KNOWLEDGE_MODEL", "").strip()


def _needed_files() -> tuple[str, str]:
    if files := _files():
        return files
    raise KnowledgeError(f"The model is not installed. Run `knowledge index` to download it, or {_WITHOUT}.")


def _files() -> tuple[str, str] | None:
    """The weights and the tokenizer."""
    if turned_off():
        return None
    for folder in [os.path.expanduser(_choice())] if _choice() else _snapshots():
        for weights in (_WEIGHTS, os.path.basename(_WEIGHTS)):
            files = (os.path.join(folder, weights), os.path.join(folder, _TOKENIZER))
            if all(map(os.path.isfile, files)):
                return files
    return None


def _snapshots() -> list[str]:
    root = os.path.join(_hub_cache(), f"models--{NAME.replace('/', '--')}", "snapshots")
    return [os.path.join(root, name) for name in sorted(os.listdir(root))] if os.access(root, os.R_OK) else []


def _hub_cache() -> str:
    # Where huggingface_hub keeps files; asking it would cost more than a whole recall.
    home = os.environ.get("HF_HOME") or os.path.join(cache_folder(), "huggingface")
    return os.path.expanduser(os.environ.get("HF_HUB_CACHE") or os.path.join(home, "hub"))
