"""Whether a string looks like a credential. The surer its place, the less is asked of its looks."""

import re

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_HASH = rf"(?i)(?<![\w-])(?:{_UUID}|[0-9a-f]{{7,}})(?![\w-])"
_ID_NAMES = r"id|sha\d*|md5|hash|commit|revision|digest|checksum|fingerprint|release|version|trace"
_CLAUSE = r"((?! (is|was|and) )[\w ])+"
_SYLLABLE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|."

# Those whose keys, by Kingfisher's rules, look like a hash or a UUID. A test says when one is missing.
_VENDORS = """abuseipdb adafruit adobe amplitude asana assemblyai bitbucket bitly
    bittrex box checkout circleci cloudflare codecov coinbase confluent datadog deepgram discord disqus droneci
    dropbox facebook fastly finicity flickr freshbooks gitea gitter gumroad heroku honeycomb hubspot hunter
    jumpcloud kucoin launchdarkly lighton linear mapbox meraki messagebird mistral netlify nytimes openweather
    opsgenie pinecone plaid postmark privateai scaleway scw sendbird sentry snyk squarespace sumologic upstage
    virustotal vultr waka wandb weightsandbiases zendesk zoho""".split()  # noqa: SIM905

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
    is_setting = re.search(r"""(?i)([=>|]|(_\w+|key|token)["']?:)[\s"']*\Z""", before) or _is_vendors(before)
    return is_hash(value) and bool(not is_setting or re.search(rf"(?i)({_ID_NAMES})\W*\Z", before))


def is_id_in_prose(value: str, before: str) -> bool:
    """`The commit that leaked the key is HASH` tells of a commit. `the token: UUID` opens nothing that it names."""
    is_told = re.search(rf"(?i)\bthe ({_ID_NAMES}|fix) (that|which|with|for|of) {_CLAUSE} (is|was) `?\Z", before)
    is_unnamed = re.search(r"\bthe (key|token): \Z", before) and re.fullmatch(_UUID, value)
    return is_hash(value) and bool(is_told or is_unnamed)


def is_random(value: str) -> bool:
    return _noise(value) >= 8 and is_literal(value)


def is_likely_key(value: str, before: str) -> bool:
    """Long and random, or a hash that is given to a setting with a vendor's name."""
    return _noise(value) >= 12 or (is_hash(value) and _is_vendors(before) and not is_plain_hash(value, before))


def _is_vendors(before: str) -> bool:
    setting = re.search(r"""[\w.-]+\\?["']? *[:=][\s"'\\>]*\Z""", before)
    return bool(setting and any(vendor in setting[0].lower() for vendor in _VENDORS))


def may_be_key(value: str, _before: str) -> bool:
    """Anything that a vendor's key could be, hashes and UUIDs too."""
    return _noise(value) >= 8 or bool(re.search(r"[A-Za-z0-9]{20}|-[0-9a-f]{4}-[0-9a-f]{12}", value))


def _noise(value: str) -> int:
    """How many characters are not in words, numbers or hashes. Noise keeps changing between capitals and digits."""
    parts = re.findall(r"[^\s_./:=()\[\]*-]{5,}", re.sub(_HASH, "", value[:400]))
    mixed = (part for part in parts if part.isascii() and not re.fullmatch("[A-Za-z][a-z]+", part))
    return sum(len(part) for part in mixed if len(re.findall(_SYLLABLE, part)) > min(len(part) / 3 + 0.5, 7))
