"""How strongly each fact bears on a command that an agent has run, or on the error that it ended with."""

from collections import Counter

from knowledge_lake.facts import cues, globs
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.relevance.ranking import IsHere, Judged, candidates, tokens
from knowledge_lake.text.names import command_words

_LONGEST = 3000  # characters of a command, and of the end of its error
_KEPT = 2
_MOST_SHARING = 4  # Or else a command that five facts name would bring none of them.
_LOOKS = ("$git status", "$git diff", "$git log", "$git show")  # Run all day, and named by facts in passing.


def judge(catalog: Catalog, folder: str, command: str, failure: str, is_here: IsHere) -> list[Judged]:
    """`folder` is where it ran, from the top of the repository: empty, or ending in a slash."""
    commands = [*command_words(command[:_LONGEST])]
    weights = _of_failure(failure[-_LONGEST:])
    for words in commands:
        weights |= _of_command(words)
    holders = cues.holders(catalog.db, weights)
    facts = candidates(catalog, set().union(*holders.values()), is_here)
    here = {cues.ANYWHERE}
    if any(fact.paths not in here for fact in facts):
        paths = [word.removeprefix("./") for words in commands for word in words if "/" in word or words[0] == "cd"]
        here.update(*(globs.matching(catalog.db, f"{folder}{path}".rstrip("/") + "/_") for path in ["", *paths[:5]]))
    facts = [fact for fact in facts if fact.paths in here or failure]
    names = {fact.id: weights.keys() & fact.cues.split("\n") for fact in facts}
    crowd = Counter(cue for found in names.values() for cue in found)
    judged = []
    for fact in facts:
        claims = sorted((weights[cue] / min(crowd[cue], _MOST_SHARING) ** 0.5, cue) for cue in names[fact.id])
        # A list of a dozen commands says little of each.
        score = claims[-1][0] * min(1, 3 / (fact.cues.count("$") or 1)) ** 0.5 * (1 if fact.paths in here else 0.6)
        judged.append(Judged(fact.id, score + len(claims) / 100, "names " + claims[-1][1].lstrip('/$"')))
    return sorted(judged, key=lambda each: (-each.score, each.id))[:_KEPT]


def _of_command(words: list[str]) -> dict[str, float]:
    """Any run of its first words, so that `uv run pytest tests` finds `pytest`, and `bash ./ci.sh` finds `ci.sh`."""
    plain = [word.removeprefix("./") for word in words if not word.startswith("-")][:5]
    weights = {plain[0]: 1.1, f"${plain[0]}": 1.1} if plain else {}
    for start, word in enumerate(plain[:3]):
        weights |= {f"${' '.join(plain[start:end])}": 2.2 for end in range(start + 2, len(plain) + 1)}
        if start == 0 or plain[start - 1] in ("run", "exec", "npx", "bash", "sh", "node", "python", "python3"):
            parts = word.split("/")
            weights |= {word: 1.1, f"${word}": 1.1}
            weights |= {f"/{'/'.join(parts[first:])}": 2.2 for first in range(len(parts)) if "." in word or parts[1:]}
    return weights | {cue: 1.0 for cue in _LOOKS if cue in weights}


def _of_failure(output: str) -> dict[str, float]:
    if not output:
        return {}
    symbols = [token for token in tokens(output) if not token[1:].islower() or "_" in token]
    weights = {
        symbol: 2.2 if symbol.endswith(("Error", "Exception")) or symbol.isupper() else 1.1 for symbol in symbols
    }
    return weights | dict.fromkeys(cues.phrases(output), 2.5)
