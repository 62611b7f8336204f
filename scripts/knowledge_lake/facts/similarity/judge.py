"""The natural language inference model of the `judge` extra."""

import os
from collections.abc import Sequence

from knowledge_lake.errors import KnowledgeError, needs_extra
from knowledge_lake.facts.similarity.relations import LONGEST, Inference, Judged
from knowledge_lake.text import pretrained

NAME = "cross-encoder/nli-deberta-v3-base"
_LABELS = ("contradiction", "entailment")
_MOST_TOKENS = 512
_BATCH = 16
_MEND = "Try again when you are online, set KNOWLEDGE_JUDGE_MODEL to a folder that holds one, or leave out --judge."


def infer(pairs: Sequence[tuple[str, str]]) -> list[Judged]:
    """The model's reading of each pair, both ways. The first call downloads it. Raises KnowledgeError without it."""
    with needs_extra("judge"):
        import torch
        import transformers  # noqa: F401
    if not pairs:
        return []
    # Texts of like length run together, so little time goes on padding.
    ways = sorted({way for pair in pairs for way in (pair, pair[::-1])}, key=lambda way: (len("".join(way)), way))
    found: dict[tuple[str, str], Inference] = {}
    with pretrained.running, torch.inference_mode():
        name = os.environ.get("KNOWLEDGE_JUDGE_MODEL") or NAME
        tokenizer, network = pretrained.load("inference", name, _MEND)
        labels = {label.lower(): column for column, label in network.config.id2label.items()}
        if not labels.keys() >= {*_LABELS}:
            raise KnowledgeError(f"{name} is no inference model. {_MEND}")
        columns = [labels[label] for label in _LABELS]
        for start in range(0, len(ways), _BATCH):
            batch = ways[start : start + _BATCH]
            sides = [_readable(first) for first, _ in batch], [_readable(second) for _, second in batch]
            inputs = tokenizer(*sides, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt")
            chances = network(**inputs).logits.softmax(-1)[:, columns].tolist()
            found.update(zip(batch, map(Inference._make, chances), strict=True))
    return [(found[first, second], found[second, first]) for first, second in pairs]


def _readable(text: str) -> str:
    return text[:LONGEST].encode(errors="replace").decode()
