"""Dense embeddings of text: MiniLM on this machine, or an OpenAI-compatible API."""

import os
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.events.settings import KEY_VARIABLE, Settings
from knowledge_lake.search import model

Vectors = NDArray[np.float32]
Embedder = tuple[str, Callable[[Sequence[str]], Vectors]]


def embedder(settings: Settings) -> Embedder:
    """The model's name, and a function that gives one row of unit length per text."""
    if settings["embedding"] == "minilm":
        model.download()
        return model.NAME, model.embed
    return _remote(settings["embedding"].rstrip("/").removesuffix("/embeddings"), settings["embedding_model"])


def _remote(base: str, name: str) -> Embedder:
    from knowledge_lake.net.client import Client, NoAnswer

    key = os.environ.get(KEY_VARIABLE, "").strip()
    client = Client({"Authorization": f"Bearer {key}"} if key else {}, seconds=60, limit=256 << 20)
    # Without any user and password that the URL holds.
    where = base.partition("://")[2].rpartition("@")[2]

    def embed(texts: Sequence[str]) -> Vectors:
        try:
            reply = client.call("POST", f"{base}/embeddings", json={"model": name, "input": list(texts)})
            if reply.is_success:
                # Some servers leave out `index`, or only its zero, and answer in order.
                rows = {row.get("index", place): row["embedding"] for place, row in enumerate(reply.json()["data"])}
                vectors = np.array([rows[index] for index in range(len(texts))], np.float32)
                if np.isfinite(lengths := np.linalg.norm(vectors, axis=1, keepdims=True)).all():
                    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)
            cause = f"it answered {reply.status_code} without embeddings"
        except NoAnswer as error:
            cause = f"it cannot be reached ({error})"
        except (ValueError, KeyError, TypeError, AttributeError):
            cause = "its answer is not a list of embeddings"
        raise KnowledgeError(
            f"Cannot embed with {where}: {cause}. Check `embedding`, `embedding_model` and {KEY_VARIABLE}. "
            "Events are still being stored."
        )

    return f"{where} {name}", embed
