"""Running the sentence model on onnxruntime."""

import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from knowledge_lake.errors import KnowledgeError

Vectors = NDArray[np.float32]

_MOST_TOKENS = 256
_TOKENS_PER_RUN = 512
_MOST_THREADS = 4
_loading = threading.Lock()


class Encoder:
    """A loaded model."""

    def __init__(self, weights: str, tokenizer: str) -> None:
        # Without this, importing onnxruntime makes a device id and starts reporting use to its maker.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = 1  # Faster for one text; many texts are spread over threads in `embed`.
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self.width: int = self._session.get_outputs()[0].shape[-1]

    def vocabulary(self) -> list[str]:
        """The model's tokens, in order."""
        return sorted(self._tokenizer.get_vocab())

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length per text."""
        ids = [self._ids(text) for text in texts]
        rows = np.empty((len(texts), self.width), np.float32)

        def fill(batch: list[int]) -> None:
            rows[batch] = self._run(np.array([ids[place] for place in batch], np.int64)).mean(axis=1)

        if len(texts) == 1:
            fill([0])
        else:
            with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
                list(pool.map(fill, _batches(ids)))
        return unit(rows)

    def _ids(self, text: str) -> list[int]:
        valid = text[: _MOST_TOKENS * 16].encode(errors="replace").decode()
        return list(self._tokenizer.encode(valid).ids)

    def _run(self, ids: NDArray[np.int64]) -> Vectors:
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(self._session.run(None, inputs)[0], np.float32)


def _batches(ids: list[list[int]]) -> Iterator[list[int]]:
    """Places of texts that have one length, so that no time goes on padding."""
    for length, group in groupby(sorted(range(len(ids)), key=lambda n: len(ids[n])), lambda n: len(ids[n])):
        places, step = list(group), _TOKENS_PER_RUN // length
        yield from (places[start : start + step] for start in range(0, len(places), step))


def unit(rows: Vectors) -> Vectors:
    """`rows` scaled to length one."""
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9), np.float32)


def load(weights: str, tokenizer: str) -> Encoder:
    """The model in these files, loaded once per process."""
    with _loading:
        return _load(weights, tokenizer)


@cache
def _load(weights: str, tokenizer: str) -> Encoder:
    try:
        return Encoder(weights, tokenizer)
    except Exception as error:  # Both libraries raise classes that share no narrower base.
        raise KnowledgeError(
            f"The model in {os.path.dirname(tokenizer)} cannot be loaded ({type(error).__name__}). "
            "Delete that folder and run `knowledge index`, or set KNOWLEDGE_MODEL=none."
        ) from error
