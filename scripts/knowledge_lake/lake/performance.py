"""What works: approval rates per template, favouring recent verdicts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from knowledge_lake.decay import faded
from knowledge_lake.lake.model import DAY, Outcome
from knowledge_lake.text import canonical, quoted

REPEATS = "It nearly repeats a post"  # How `check` begins that objection.
_HINT_WINDOW = 10
_ORDER = ("generated", "rejected", "approved", "published")  # Of outcomes that came in the same second.


class Performance(NamedTuple):
    """A template's drafts, each counted by its latest outcome. A published draft is also an approved one."""

    template: str
    drafts: int = 0
    approved: int = 0
    rejected: int = 0
    published: int = 0
    approval_rate: float | None = None  # None until there is a verdict.
    weight: float = 0  # How many verdicts the rate rests on, once the older ones have faded.
    hint: str | None = None


def is_verdict(draft: Outcome) -> bool:
    """A draft that was dropped as a repeat says nothing of its template or its subject."""
    reason = canonical(draft.reason or "") if draft.status == "rejected" else ""
    return draft.status != "generated" and reason != "repeat" and canonical(REPEATS) not in reason


def latest_outcomes(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Each draft's last outcome, the latest first, with what its earlier outcomes said and it left out."""
    drafts: dict[object, Outcome] = {}
    for outcome in sorted(outcomes, key=lambda it: (it.status != "generated", it.at, _ORDER.index(it.status), it.id)):
        old = drafts.pop(outcome.key, outcome)
        # What is out in the world stays published, whatever is said of it later.
        new, rest = (old, outcome) if old.status == "published" != outcome.status else (outcome, old)
        drafts[outcome.key] = Outcome._make(mine or theirs for mine, theirs in zip(new, rest, strict=True))
    return sorted(drafts.values(), key=lambda outcome: outcome.at)[::-1]


def performance(outcomes: Iterable[Outcome], now: datetime, *, half_life: float, enough: int) -> list[Performance]:
    """The best template first. `half_life` is in days, and a hint takes `enough` verdicts."""
    by_template: dict[str, list[Outcome]] = {}
    for draft in latest_outcomes(outcomes):
        if draft.template:
            by_template.setdefault(draft.template, []).append(draft)
    rows = [_summary(template, drafts, now, half_life, enough) for template, drafts in by_template.items()]
    return sorted(rows, key=lambda row: (-(row.approval_rate or 0), row.template))


def _summary(template: str, drafts: list[Outcome], now: datetime, half_life: float, enough: int) -> Performance:
    verdicts = [*filter(is_verdict, drafts)]
    if not verdicts:
        return Performance(template, len(drafts))

    def fade(weight: float, since: datetime, until: datetime) -> float:
        return faded(weight, (until - since).total_seconds(), factor=0.5, period=half_life * DAY)

    # Weighed against the latest verdict, so that a long pause does not round every weight to nothing.
    weights = [fade(1, verdict.at, verdicts[0].at) for verdict in verdicts]
    rate = sum(weight for weight, it in zip(weights, verdicts, strict=True) if it.status != "rejected") / sum(weights)
    counts = Counter(verdict.status for verdict in verdicts)
    return Performance(
        template,
        drafts=len(drafts),
        approved=counts["approved"] + counts["published"],
        rejected=counts["rejected"],
        published=counts["published"],
        approval_rate=round(rate, 4),
        weight=round(fade(sum(weights), verdicts[0].at, now), 4),
        hint=_hint(verdicts[:_HINT_WINDOW]) if len(verdicts) >= enough else None,
    )


def _hint(verdicts: Sequence[Outcome]) -> str:
    rejected = [verdict for verdict in verdicts if verdict.status == "rejected"]
    if not rejected:
        return f"approved all of the last {len(verdicts)}"
    hint = f"rejected {len(rejected)} of the last {len(verdicts)}"
    reasons = Counter(canonical(verdict.reason) for verdict in rejected if verdict.reason)
    if not reasons:
        return hint
    reason, count = reasons.most_common(1)[0]
    # A reviewer's few plain words read as part of the sentence; anything else is quoted.
    said = reason if len(reason) <= 40 and reason.replace(" ", "").isalpha() else quoted(reason, 120)
    if count == 1:
        return f"{hint}, once as {said}"
    return f"{hint}, {'mostly' if count * 2 >= len(rejected) else 'sometimes'} as {said}"
