"""Finding names and their kinds with the model of the `judge` extra."""

import os
import re
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.lake.lexicon import is_proper
from knowledge_lake.lake.names.spelling import WORD, undotted
from knowledge_lake.search import model
from knowledge_lake.text import pretrained

NAME = "dslim/bert-base-NER"
_MEND = "Set KNOWLEDGE_NAMES_MODEL to a folder that holds one, or to 'none' to find names by their spelling."
_KINDS = {"PER": "person", "ORG": "organisation"}
_READ = 300  # Characters of each text. The model's time grows with them, and news names its subject first.
_IS_NAME, _IS_KIND = 0.6, 0.9  # How sure the model must be.

Recognised = list[tuple[str, str]]  # Names, with their kinds.


def recognise(texts: Sequence[str]) -> list[Recognised] | None:
    """The names in the `head` of each text, or None without the model. Raises KnowledgeError if a chosen one fails."""
    if _choice().lower() == "none" or (not _choice() and (model.turned_off() or not find_spec("transformers"))):
        return None
    heads = [head(text).encode(errors="replace").decode() for text in texts]
    try:
        return [[*_names(text, spans)] for text, spans in zip(heads, _tagged(heads), strict=True)]
    except KnowledgeError:
        if _choice():
            raise
        return None  # Offline, before the first download.


def head(text: str) -> str:
    return text if len(text) <= _READ else text[: _READ + 1].rsplit(None, 1)[0]


def _choice() -> str:
    return os.environ.get("KNOWLEDGE_NAMES_MODEL", "").strip()


def _tagged(texts: Sequence[str]) -> list[list[dict[str, Any]]]:
    with pretrained.running:
        tokenizer, network = pretrained.load("names", _choice() or NAME, _MEND)
        from transformers import pipeline

        tag = pipeline("ner", network, tokenizer=tokenizer, aggregation_strategy="first", device="cpu")
        return [tag(text) for text in texts]


def _names(text: str, spans: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    words = [*WORD.finditer(text)]
    for span in spans:
        # Whole words, since the model may mark only `GPT` of `GPT-4`.
        inside = [word for word in words if word.start() < span["end"] and word.end() > span["start"]]
        if inside and span["score"] >= _IS_NAME:
            line = text[inside[0].start() : inside[-1].end()].splitlines()[0]  # A title's name ends with the title.
            name = undotted(re.sub("^[Tt]he ", "", " ".join(line.split())))
            kind = _KINDS.get(span["entity_group"], "other") if span["score"] >= _IS_KIND else "other"
            # To the model, a lone word that it has never met often looks like a surname.
            yield name, "other" if kind == "person" and " " not in name and not is_proper(name) else kind
