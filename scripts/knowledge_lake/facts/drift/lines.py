"""Following cited lines from one version of a file to another."""

import re
from collections.abc import Sequence

Lines = Sequence[str]


def followed(numbers: Sequence[int], old: Lines, new: Lines) -> list[int]:
    """Where those lines of `old` are in `new`, or the lines that replaced them. Numbers count from 0."""
    if old == new:
        return list(numbers)
    from difflib import SequenceMatcher

    found: list[int] = []
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        for number in (number for number in numbers if start <= number < end):
            if tag != "equal" and new.count(old[number]) == 1 == old.count(old[number]):
                found.append(new.index(old[number]))
            elif end - start == new_end - new_start:
                found.append(number - start + new_start)
            else:
                found += range(new_start, new_end)
    return sorted({*found})


def changed(numbers: Sequence[int], old: Lines, new: Lines, text: str) -> list[int]:
    """Those that `new` lacks. One that only moved is not changed, nor one that now says what `text` says."""
    fewer = [number for number in numbers if _words(old[number]) and new.count(old[number]) < old.count(old[number])]
    lost, said = [], _words(text)
    for number in fewer:
        before, after = _words(old[number]), [new[each] for each in followed([number], old, new)]
        now = _words("\n".join(after))
        rewrapped = bare(old[number]) in bare("".join(after)) and before <= now and len(after) > 1
        caught_up = said & (now - before) and not said & (before - now) and len(after) == 1
        if not (rewrapped or caught_up or bare(old[number]) in map(bare, after)):
            lost.append(number)
    return lost


def _words(text: str) -> set[str]:
    return {*re.findall(r"\d+(?:\.\d+)*|[^\W\d]\w*", text)}


def bare(text: str) -> str:
    """Without what a formatter changes."""
    return re.sub(r"""[ \t\r,;'"]""", "", text)
