"""Whether a string looks like a credential. The surer its place, the less is asked of its looks."""

import re

_HASH = r"(?i)(?<![\w-])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{7,})(?![\w-])"  # Or a UUID.
_SYLLABLE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|."

_STAND_INS = (
    r"(.*\$[{(]|.*[<{][\w-]+[>}]|[{<\[]|%[(\w]).*|\$[A-Z_][A-Z0-9_]*|\$[a-z_]+",  # ${NAME}, <password>, %s, $NAME
    r"[A-Z]+(_[A-Z0-9]+)+",  # DB_PASSWORD
    r"[\w.]+[(\[].*|[a-z_]+(\.[A-Za-z_]+|\.[A-Z0-9_]+)+",  # get_password(), settings.password
    r"(\w+://|[~.]*/[a-z.]+/|arn:).*",  # Where it is kept.
    r".*(\.\.\.|…|\*\*\*|•••|xxxx|XXXX|EXAMPLE|PLACEHOLDER).*|[0.x-]+",  # Left out.
    r"(?i:([a-z]+[ _-])*(your|my|test|fake|dummy|example|sample|mock|dev|local)([ _-][a-z]*\d*)*)",
    r"(?i:[a-z _-]*(pass(word)?|username|secret|token|key|change.?(me|it)|redacted|required))",
    r"[0-9A-F]{16}|[0-9A-F]{40}|0x[0-9a-fA-F]{40}|[a-z]+-[0-9a-f]{17}",  # The id of a GPG key, a wallet or a server.
    r"admin|root|guest|postgres|mysql|minioadmin",  # What development servers come with.
)
_NAMES = (
    r"(?i:(argon|[bs]crypt|pbkdf|sha|aes|rsa|base|utf|oauth|u?int|float|v)-?\d+([a-z]{0,2}|-.*)|1password)",
    r"[\d.+-]+[A-Za-z]*|Q\d-\d+",  # 30min, Q3-2026
    r"[A-Z]+-\d+",  # OPS-1234
    r"[\w.-]*-[a-z]+",  # 256-bit
    r"[a-z_.@-][\w.@-]*(/[a-z0-9_.-]+)+/?|[\w.@-]+\.[a-z]{2,5}",  # kv/prod/db1, auth2.py
)


def is_literal(value: str) -> bool:
    """Not a variable, a placeholder or a well-known default."""
    return not re.fullmatch("|".join(_STAND_INS), value[:200])


def is_password(value: str) -> bool:
    """Letters with digits or signs among them, unless they are an algorithm, an amount, a ticket or a path."""
    is_mixed = len(value) >= 6 and re.search("[A-Za-z]", value) and re.search(r"\d|\w[!@#$%^&]", value)
    is_name = (is_hash(value) and len(value) == 40) or re.fullmatch("|".join(_NAMES), value[:200])
    return is_random(value) or bool(is_mixed and not is_name and is_literal(value))


def is_key(value: str) -> bool:
    is_unbroken = value.isalnum() and len(re.findall(r"\d+", value)) > 1
    return is_random(value) or (len(value) >= 20 and (is_hash(value) or is_unbroken) and is_literal(value))


def is_hash(value: str) -> bool:
    return not re.sub(_HASH, "", value).strip(":")


def is_plain_hash(value: str, before: str) -> bool:
    """Some vendors' keys look like a hash. One that is given to no setting, or to an id, is a hash."""
    is_setting = re.search(r"""(?i)([=>|]|(_\w+|key|token)["']?:)[\s"']*\Z""", before)
    is_id = re.search(r"(?i)(id|sha\d*|hash|commit|revision|digest|checksum|release|version)\W*\Z", before)
    return is_hash(value) and bool(is_id or not is_setting)


def is_random(value: str) -> bool:
    return _noise(value) >= 8 and is_literal(value)


def is_long_and_random(value: str) -> bool:
    return _noise(value) >= 12


def may_be_key(value: str) -> bool:
    """Anything that a vendor's key could be, hashes and UUIDs too."""
    return _noise(value) >= 8 or bool(re.search(r"[A-Za-z0-9]{20}|-[0-9a-f]{4}-[0-9a-f]{12}", value))


def _noise(value: str) -> int:
    """How many characters are not in words, numbers or hashes. Noise keeps changing between capitals and digits."""
    parts = re.findall(r"[^\s_./:=()\[\]*-]{5,}", re.sub(_HASH, "", value[:400]))
    mixed = (part for part in parts if part.isascii() and not re.fullmatch("[A-Za-z][a-z]+", part))
    return sum(len(part) for part in mixed if len(re.findall(_SYLLABLE, part)) > min(len(part) / 3 + 0.5, 7))
