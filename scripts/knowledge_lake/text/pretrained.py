"""Loading the models of the `judge` extra."""

import threading
from functools import cache
from typing import Any

from knowledge_lake.errors import KnowledgeError, needs_extra

running = threading.Lock()  # A tokenizer cannot be used by two threads at once.


@cache
def load(task: str, name: str, mend: str) -> tuple[Any, Any]:
    """The tokenizer and network of a name on the hub, or of a folder. Raises KnowledgeError, which ends with `mend`."""
    with needs_extra("judge"):
        import torch  # noqa: F401
        import transformers
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    networks = {
        "inference": transformers.AutoModelForSequenceClassification,
        "names": transformers.AutoModelForTokenClassification,
    }
    try:
        network = networks[task].from_pretrained(name, use_safetensors=True)
        return transformers.AutoTokenizer.from_pretrained(name), network
    except (OSError, ValueError) as error:
        raise KnowledgeError(f"Could not load the {task} model {name} ({type(error).__name__}). {mend}") from error
