"""What an event is about, whether that is still open, and how severe it is: as given, or read from its fields."""

import re
import zlib
from functools import lru_cache
from typing import NamedTuple

from knowledge_lake.events.model import BadEvent, Field
from knowledge_lake.text.secrets import MASK, mask

MAX_KEY = 300


def _meanings(**groups: str) -> dict[str, str]:
    return {word: meaning for meaning, words in groups.items() for word in words.split()}


_FAILED = "failure failed failing fail error errored down red broken unhealthy timed_out startup_failure"
_STATES = _meanings(
    open=f"{_FAILED} open opened reopened triggered firing alerting alarm problem degraded acknowledged unacknowledged "
    "escalated investigating identified monitoring unresolved",
    resolved="resolved closed ok success successful succeeded passed passing pass fixed recovered healthy up green "
    "completed done merged dismissed auto_dismissed",
)
_SEVERITIES = _meanings(
    critical="critical crit fatal emergency panic disaster blocker urgent highest p0 p1 sev0 sev1",
    error="error err exception high major p2 sev2",
    warning="warning warn medium moderate minor p3 sev3",
    info="info notice debug low lowest p4 p5 sev4 sev5",
)
_IMPLIED = _meanings(error=f"{_FAILED} triggered firing alerting alarm")
# Field names, without case, punctuation or what they are nested in. Where one is taken, it is the earliest here.
_ROLES = _meanings(
    state="conclusion state status result outcome phase newstatevalue action failed failures",
    severity="severity priority level loglevel urgency",
    key="dedupkey incidentkey fingerprint alertid incidentid issueid incident ticket key",
    check="alertname alarmname rulename alert rule monitor check suite job jobname task workflow pipeline",
    number="id number iid",
    title="name title subject summary message text",
    place="repo repository project branch environment env service app cluster namespace region host instance node",
    detail="by user author actor url ref version revision tag sha commit description error reason note output",
)
_ORDER = list(_ROLES)
_MEASURE = re.compile(r"-?\d+(?:\.\d+)? ?[a-z%]{0,3}|\d{4}-\d\d-\d\d.*", re.IGNORECASE)
_TROUBLE = frozenset(("down", "outag"))
_OUTAGE = re.compile(r"(?:\b(?:is|are|was|went|still)|['’]s) down\b|(?<!no )\boutage", re.IGNORECASE)


class Thread(NamedTuple):
    """Each is empty if it is not known."""

    key: str = ""
    state: str = ""
    severity: str = ""


NO_THREAD = Thread()


def given(key: object, state: object, severity: object) -> Thread:
    """What a sender said, in our words. Raises BadEvent for what cannot be understood."""
    if key is None and state is None and severity is None:
        return NO_THREAD
    key = "" if key is None else str(key) if type(key) is int else key
    if not (isinstance(key, str) and len(key) <= MAX_KEY and key.isprintable()):
        raise BadEvent(f"An event's key is one line of up to {MAX_KEY} characters, such as incident-102.")
    if state and _word(str(state)) not in _STATES:
        raise BadEvent("An event's state is open or resolved, or a word for one of them, such as firing or passed.")
    if severity and _word(str(severity)) not in _SEVERITIES:
        raise BadEvent("An event's severity is info, warning, error or critical, or a priority such as P1.")
    if (masked := mask(key)) != key:
        key = f"{masked[: MAX_KEY - 5]} {zlib.crc32(key.encode()) & 0xFFFF:04x}"  # Two such keys are still two threads.
    return Thread(key, _STATES.get(_word(str(state)), ""), _SEVERITIES.get(_word(str(severity)), ""))


def thread_of(type: str, pairs: list[Field], terms: str, said: Thread = NO_THREAD) -> Thread:
    """What the sender `said`, completed from the event's type, fields and terms."""
    values = dict(pairs)
    family, ending, roles = _layout(type, *values)
    key, state, severity = said
    if not ("state" in roles or "severity" in roles or ending or state or "down" in terms or "outag" in terms):
        return said
    for name in roles.get("state", ()):
        if (word := _state_word(name, values[name])) in _STATES:
            break
    else:
        word = "" if ending in _SEVERITIES else ending  # An event of the type `error` is a log line, and never closes.
    state = state or _STATES.get(word, "")
    for name in roles.get("severity", ()):
        severity = severity or _SEVERITIES.get(_word(values[name]), "")
    severity = severity or _SEVERITIES.get(ending) or (_IMPLIED.get(word, "") if state == "open" else "")
    if not (severity or state) and not _TROUBLE.isdisjoint(terms.split()) and any(map(_OUTAGE.search, values.values())):
        severity = "error"
    return Thread(key or (_key(family, roles, values) if state else ""), state, severity)


def _key(family: str, roles: dict[str, list[str]], values: dict[str, str]) -> str:
    places, titles = roles.get("place", []), roles.get("title", [])[:1]
    if "key" in roles and MASK not in values[roles["key"][0]]:
        names = roles["key"][:1]
    elif "check" in roles:
        # A check keeps its name from run to run, while its number and message change. A suite may report each test.
        own = ("name", "test") if "suite" in values and "failed" not in values else ("name",)
        names = [*roles["check"], *filter(values.__contains__, own), *places]
    elif "number" in roles:
        names = [*roles["number"][:1], *(name for name in places if _bare(name).startswith(("repo", "project")))]
    else:
        # A field that we do not know may tell two things apart, and joining them would hide one that is open.
        others = (name for name in values if _bare(name) not in _ROLES and not _MEASURE.fullmatch(values[name]))
        names = titles + places if titles else places + sorted(others)
    key = " ".join([family, *(values[name][:100] for name in names)])[:MAX_KEY]
    return key if key.isprintable() else "".join(filter(str.isprintable, key))


@lru_cache(maxsize=1 << 10)
def _layout(type: str, *names: str) -> tuple[str, str, dict[str, list[str]]]:
    """The type without an ending that tells a state, such an ending, and the names by role."""
    roles: dict[str, list[str]] = {}
    known = [name for name in names if _bare(name) in _ROLES]
    for name in sorted(known, key=lambda name: (name.count("."), _ORDER.index(_bare(name)))):
        # `user.id` and `assignee.name` are about something else.
        if "." not in name or _ROLES[_bare(name)] not in ("number", "title") or name.startswith(("data.", "incident.")):
            roles.setdefault(_ROLES[_bare(name)], []).append(name)
    ending = re.split(r"[ .:/_-]", type)[-1].lower()
    family = type[: -len(ending) - 1] if ending in _STATES and len(type) > len(ending) else type
    return family, ending if ending in _STATES or ending in _SEVERITIES else "", roles


def _state_word(name: str, value: str) -> str:
    if _bare(name) in ("failed", "failures"):
        return "passed" if value in ("0", "false") else "failed" if value.isdigit() or value == "true" else ""
    # That a run is completed does not tell how it went.
    return "" if name == "action" and value == "completed" else _word(value)


def _word(value: str) -> str:
    return value[:40].lower().replace("-", "").replace(" ", "")


@lru_cache(maxsize=1 << 10)
def _bare(name: str) -> str:
    return name.rpartition(".")[2].lower().replace("_", "").replace("-", "")
