"""Finding and masking credentials, offline.

A credential is known by its place (`://user:…@`), by its name (`api_key = …`) or by its format. Kingfisher's rules know
some hundreds of vendors' formats, but take half a second to load, so they are asked only when a string is suspect.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import filterfalse
from typing import TYPE_CHECKING, NamedTuple

from knowledge_lake.errors import Invalid, Problem

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

MASK = "[secret]"


class Secret(NamedTuple):
    """What kind of credential is on which line. It never holds the value."""

    kind: str
    line: int


class _Span(NamedTuple):
    start: int
    end: int
    kind: str


_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_QUOTE = r"""(?:\\?["'`])?"""
_ASSIGNED = rf"{_QUOTE}\**[ \t]{{0,8}}(?:[:?]=|=>|[:=])(?:\*\* )?[ \t]{{0,8}}"
_SAID = r"(?: (?:for|of|to|on|in)(?: [\w.@/'-]{1,40}){1,4}?)? (?:is|was)(?: now| still| set to)?:? "
# Without quotes, a value needs a letter and a digit: "password: required" is prose. Only after = may it hold spaces.
_MIXED = r"""(?=[^\s"',;&]{0,40}\d)(?=[^\s"',;&]{0,40}[a-z])"""
_VALUE = (
    r"""(?:\\?["']([^\s"'\\]{6,})\\?["']|(?:(?<==)|(?<== ))["'](\w[^\n"']{5,200})["']"""
    rf"""|`?{_MIXED}([^\s"'`,;&]{{%d,}}))"""
)
# Kind, words of which the text must hold one, and a pattern whose last group is the secret. Patterns compile on use.
_CONTEXTS = (
    (
        "private key",
        ("private key",),
        r"(?s)(-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
        r"(?=(?:\s|\\[nr])*+(?:[\w+/]{16}|[\w-]+: )).*?(?:-----END [A-Z0-9 ]{0,40}-----|\Z))",
    ),
    (
        "password in a URL",
        ("@",),
        # People also paste passwords with / ? or # unescaped; after a port, those start the path.
        r"""(?i)://(?!\[)(?:[^\s:/?#@"']*+:(?:([^\s/?#"']+)|(?!(?:\d*|port)[/?#]|[$<{%])([^\s@"']{6,80}+))"""
        r"|([0-9a-f]{40,}+))@",
    ),
    ("webhook URL", ("/webhookb2/",), r"\.office\.com/webhookb2/([\w@/-]{100,})"),
    (
        "authorization header",
        ("bearer", "authorization"),
        rf"(?i)(?:bearer(?=[ \t]+[\w.~+/-]{{16}})|authorization{_ASSIGNED}{_QUOTE}(?:basic|bearer|token))[ \t]{{1,8}}"
        r"(?=[\w.~+/-]{0,60}(?:[\d=]|(?-i:[a-z][A-Z])))([\w.~+/-]{8,}=*)",
    ),
    ("password", ("curl ",), r"""curl [^\n|;]{0,200}?(?<= )(?:-u|--user) ["']?[\w.@-]++:([^\s"'`]{6,})"""),
    ("password", ("<password>",), r"(?i)<password>([^\s<]{6,})</"),
    (
        "password",
        ("pass", "pwd", "contribsys"),
        rf"(?i)(?:(?:pass(?:word|wd|phrase)|(?-i:_PASS)|[_;]pwd|contribsys__com){_ASSIGNED}|--password ){_VALUE % 6}",
    ),
    (
        "password",
        ("password", "passphrase"),
        rf"(?i)(?<!\ba )pass(?:word|phrase){_SAID}{_QUOTE}{_MIXED}(?!(?-i:[A-Z]+-\d)|[0-9a-f]{{40}}\b)"
        # Not "is OPS-12", "is sha256", "is 30min" or "is base64-encoded".
        r"(?!base\d\d|pbkdf2|(?:sha|aes|utf)-?\d|1password|[\d+-]+[a-z]+\b(?!\S*\d)|\S{1,20}-[a-z]+\b)"
        r"""([^\s"'`]{5,}[^\s"'`.,;:)])""",
    ),
    (
        "key or token",
        ("secret", "token", "key"),
        rf"(?i)(?:secret|token|(?:api|app|access|secret|private|auth)[ _-]?key){_ASSIGNED}"
        rf"""(?={_QUOTE}[^\s"']{{0,40}}\d)(?!{_QUOTE}{_UUID}){_VALUE % 16}""",
    ),
    # Kingfisher passes a token that is cut short or looks made up, and an AWS key id without its secret.
    (
        "access token",
        ("ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-", "sk-ant-", "sk-proj-", "xox", "akia", "asia"),
        r"((?:gh[posur]_|github_pat_|glpat-|sk-ant-|sk-proj-|xox[aboprs]-)[\w-]{20,}(?:\.[\w-]+)*|A[KS]IA[A-Z0-9]{16}\b)",
    ),
)
_HINTS = [(hint, kind, pattern) for kind, hints, pattern in _CONTEXTS for hint in hints]
_PLACEHOLDER = (
    r"(?i)\$[{(]|\$(?-i:[A-Z_][A-Z0-9_]*|[a-z_]+)$|[{<\[]|%[(\w]\w*[%)]|[*.x…•]+$|(?:\w+://|~?/[a-z]+/|arn:)|[\w.]+[(\[]"
    r"|(?-i:[A-Z]+(?:_[A-Z0-9]+)+$)|(?:your|my)[_-]|(?:pass(?:word)?|secret|token|changeme|redacted|example|required)\.?$"
    r"|[0-]+$"
)

# Those whose keys, by Kingfisher's rules, are short or look like a hash or a UUID. A test says when one is missing.
_VENDORS = """abuseipdb adobe amplitude bitly checkout circleci cloudflare deepgram discord dropbox facebook falai
    fal_ai fal-ai fal.ai fal_api fal-api fal_key fal-key finicity gitea gumroad heroku honeycomb hubspot hunter kucoin
    linear meraki opsgenie pinecone plaid postmark scaleway scw sendbird sentry snyk squarespace virustotal vultr waka
    wandb weightsandbiases zoho""".split()  # noqa: SIM905
_VENDOR = "|".join(_VENDORS)
# Also `KEY || "…"`, `getenv("KEY", "…")`, `<key>…` and a value on the next line.
_GIVEN = r"""\\?["'`*\s]{0,8}(?:[:?]{0,3}=>?|:|\|\||(?<!-)>|,(?= ?["']))[\\"'`*\s=]{0,12}"""
# What comes before a hash-shaped or short string that is a secret. Most keys and many tokens only name a thing.
_NAMING = "idempotency cache dedup partition primary project public publishable object kms gpg page next"
_SECRET_NAME = (
    r"(?i)(?:(?:secret|(?:api|app|access|secret|private|auth|admin|master|licen[cs]e|encryption|subscription)[ _-]?key"
    rf"|(?:api|access|auth|admin|bot|deploy|refresh|session)[ _-]?token|[?&]token|(?:{_VENDOR})[ _-](?:key|token)"
    rf"|_{''.join(f'(?<!{word}_)' for word in _NAMING.split())}(?-i:KEY|TOKEN))(?:{_GIVEN}|{_SAID}{_QUOTE})"
    rf"|--(?:[a-z]+-)?(?:secret|token|api-?key) {_QUOTE})\Z"
)
# `CIRCLECI_PROJECT: …` may be a secret; neither `CircleCI broke at: …` nor `CIRCLECI_SHA=…` is.
_VENDOR_NAME = rf"(?i)(?:{_VENDOR})(?:[\w.-]*|[\w.\t -]*(?:key|token|secret|(?=\W*=))){_GIVEN}\Z"
_PUBLIC_NAME = (
    r"(?i)(?:(?<![a-z])(?:uu)?id|(?-i:Id)|sha\d*|md5|hash|commit|revision|digest|checksum|release|version|trace)\W*\Z"
)
_ABOUT_A_SECRET = rf"\b(?:account|commit|fingerprint|fix|id) (?:that|which|with|for|of) [\w ]+ (?:is|was) {_QUOTE}\Z"
# In these places even words are a secret. Elsewhere, `kv/prod/db1` and `accessToken` are names.
_SURE = ("private key", "password in a URL", "webhook URL", "access token")
_PLAINLY_GIVEN = r"""(?i)(?:(?:pass(?:word|wd|phrase)|secret|token|key)\\?["']?\s*(?:[:?]?=>?|:)\s*\\?["']?|>)\Z"""
_WORD = r"(?:[A-Z]?[a-z]{0,16}|[A-Z]{1,16})\d{0,4}[a-z]?|[\dTZ]+"
# Camel case; a hash's name; a number or a date; a GPG key's id; a file's path.
_NAME = (
    r"[a-z]*(?:[A-Z][a-z]{2,}(?:V\d)?){2,}\d?|[a-z]{2,}[A-Z][a-z]{2,}\d?|argon2\w*|[bs]crypt\d*|[A-Z]+v\d"
    r"|\d+(?:[A-Z][a-z]{2}\d{4})?|[0-9A-F]{16}|[a-z][\w-]*/.*\.[a-z]{2,7}"
)
_LONGEST_NAME = 80

_RUN = re.compile(r"[A-Za-z0-9_+/.~-]{12,}(?<!\.)")
_REST = re.compile(r"[\w+/-]*(?::\w{12,})?=*", re.ASCII)
_HASH = re.compile(rf"(?<![\w-])(?:[0-9a-f]{{7,}}+|{_UUID})(?![\w-])", re.IGNORECASE | re.ASCII)
_HEX = re.compile("[0-9a-fA-F]{12}")
_PIECE = re.compile("[A-Za-z0-9]{4,}")
# Words, also in camel case or with a number after them; short hashes; numbers and times.
_PLAIN = re.compile(
    r"(?:[A-Z]{0,5}[a-z]{2,16}+(?![a-z])|[A-Z]{1,15}+(?![A-Za-z])){1,8}\d*[a-z]?|[0-9a-f]{1,16}|[\dTZ]+"
)


def find(text: str, earlier: Callable[[], str] = str) -> list[Secret]:
    """The credentials in `text`, in order, but for those that its `earlier` version had.

    Commit hashes, UUIDs and placeholders are not credentials.
    """
    spans, found, line, position = _spans(text), [], 1, 0
    before = earlier() if spans else ""
    known = {before[span.start : span.end] for span in _spans(before)} if before else set()
    for span in (span for span in spans if text[span.start : span.end] not in known):
        line += text.count("\n", position, span.start)
        position = span.start
        found.append(Secret(span.kind, line))
    return found


def refuse(*texts: object) -> None:
    """Raise Invalid if any of these holds a credential. The message does not repeat it."""
    if found := find("\n".join(map(str, texts))):
        raise Invalid([Problem("", 1, f"this holds a secret ({found[0].kind})", "Leave it out; nothing was written.")])


def mask(text: str) -> str:
    """`text` with `[secret]` in place of each credential."""
    parts, position = [], 0
    for span in _spans(text):
        parts += [text[position : span.start], MASK]
        position = span.end
    return "".join([*parts, text[position:]])


def _spans(text: str) -> list[_Span]:
    runs = [run for run in _RUN.finditer(text) if _HEX.search(run[0]) or _looks_random(run[0])]
    if not runs:
        return _joined(_by_context(text))
    spans = _joined([*_by_context(text), *filter(None, map(_by_name, runs))])
    if suspects := [run.span() for run in runs if not _is_masked(run, spans) and _is_suspect(run)]:
        return _joined([*spans, *_by_format(text, suspects)])
    return spans


def _joined(spans: Iterable[_Span]) -> list[_Span]:
    joined: list[_Span] = []
    for span in sorted(spans):
        if joined and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(span.end, joined[-1].end))
        else:
            joined.append(span)
    return joined


def _by_context(text: str) -> Iterator[_Span]:
    lower = text.lower()
    for pattern, kind in {pattern: kind for hint, kind, pattern in _HINTS if hint in lower}.items():
        for match in re.finditer(pattern, text):
            if match.lastindex and not re.match(_PLACEHOLDER, value := match[match.lastindex]):
                span = _Span(*match.span(match.lastindex), kind)
                sure = kind in _SURE or re.search(_PLAINLY_GIVEN, text[max(span.start - 40, 0) : span.start])
                if sure or not _is_a_name(value):
                    yield span


def _by_name(run: re.Match[str]) -> _Span | None:
    if not _follows(run, ("secret", "token", "key"), _SECRET_NAME) or re.match(_PLACEHOLDER, run[0]):
        return None
    if _is_a_name(run[0]) or _follows(run, [" is ", " was "], _ABOUT_A_SECRET):
        return None
    return _Span(run.start(), _end(run.string, run.end()), "key or token")


def _is_a_name(value: str) -> bool:
    """Whether a value is more likely to say what or where a secret is, or when it changed, than to be one."""
    parts = re.split("[-_./:]", value.rstrip("."))
    return (len(parts) > 1 and all(re.fullmatch(_WORD, part) for part in parts)) or bool(re.fullmatch(_NAME, value))


def _by_format(text: str, suspects: list[tuple[int, int]]) -> Iterator[_Span]:
    """Only findings at a suspect count, so that one string does not decide whether another is a secret."""
    # One byte a character, so that offsets hold; a NUL would make the scanner guess UTF-16.
    for finding in _scanner().scan(text.encode("ascii", "replace").replace(b"\0", b" ")):
        start, end = finding.location["start_offset"], finding.location["end_offset"]
        before = bisect_left(suspects, (end,))
        if finding.visible and before and suspects[before - 1][1] > start:
            yield _Span(start, _end(text, end), re.sub(r".*[./]", "", finding.rule_id))


def _is_masked(run: re.Match[str], spans: list[_Span]) -> bool:
    before = bisect_left(spans, (run.start() + 1,))
    return bool(before) and spans[before - 1].end >= run.end()


def _is_suspect(run: re.Match[str]) -> bool:
    if len(run[0]) >= 16 and _looks_random(run[0]):
        return True
    return _follows(run, _VENDORS, _VENDOR_NAME) and not _follows(run, [""], _PUBLIC_NAME)


def _looks_random(run: str) -> bool:
    """Whether `run` is more than words, numbers, hashes and UUIDs, as names, paths and links are."""
    return sum(map(len, filterfalse(_PLAIN.fullmatch, _PIECE.findall(_HASH.sub("", run))))) >= 8


def _follows(run: re.Match[str], hints: Iterable[str], pattern: str) -> bool:
    """Whether the text before `run` matches `pattern`, which is compiled only if one of the `hints` is there."""
    name = run.string[max(run.start() - _LONGEST_NAME, 0) : run.start()]
    return any(map(name.lower().__contains__, hints)) and bool(re.search(pattern, name))


def _end(text: str, position: int) -> int:
    """Where the credential that reaches `position` ends: some rules match only its start."""
    rest = _REST.match(text, position)
    return rest.end() if rest else position


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Rules, Scanner

    return Scanner(Rules(confidence="low"), base64=False)
