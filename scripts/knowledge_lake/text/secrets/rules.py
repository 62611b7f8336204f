"""The places where people write credentials."""

import re
from collections.abc import Callable, Iterator

from knowledge_lake.text.secrets.values import is_id_in_prose, is_key, is_literal, is_password, is_random

# A value is in quotes, or runs to a space, a separator or a URL's next parameter. Comments call it X.
QUOTED = r"""\\?["']([^\n"'\\]{4,200})\\?["']"""
VALUE = rf"""(?:{QUOTED}|\\?["'`]?((?:(?!&\w+=)[^\s"'`,;<\\]){{4,}})(?<![.:)]))"""
# What joins a name to its value: name = X, "name": X, <name>X, getenv("NAME", X) and `the name for staging is X`.
SET = r"""\\?["'*\]]{0,3} {0,8}(?:[:?]?=>?|:|>|\|\||(?-i:(?<=[A-Z]["'])),)\**\s{0,12}"""
IS = r"(?: (?:for|of|to|on|in|at)(?: \S{1,40}){1,6}?)? (?:is|was|to)(?: now| still| currently| \w+ to)?:? "

PASSWORD = r"(?:pass(?:word|wd|phrase|code)|(?:[_.-]|store|key|require)pass|(?<![a-z])pwd?)"
# `The login is admin / X`, `credentials: admin:X`
ACCOUNT = r"(?:(?:log|sign) ?in|credentials|creds|auth)[\w ]{0,40}(?::| is| are| as| with) `?[\w.@-]+(?: / |:(?!//))"
HARMLESS_KEYS = "idempotency cache dedup partition primary sort project public publishable object kms gpg page next"
KEY = "(?:secret(?:_key_base)?|" + "".join(f"(?<!{word}.)" for word in HARMLESS_KEYS.split()) + "(?:key|token))"
KEY_BLOCK = r"-----BEGIN [\w ]{0,20}PRIVATE KEY[\w ]{0,6}-----(?=(?:\s|\\[nr]){0,40}(?:[\w+/]{16}|[\w-]{1,20}: ))"
# Kingfisher passes a token that is cut short or looks made up.
PREFIXES = "ghp_|gho_|ghs_|ghu_|ghr_|github_pat_|glpat-|sk-ant-|sk-proj-|xoxa-|xoxb-|xoxp-"
ARGUMENTS = r"[^\n|;]{0,200}?"
# Commands, and what comes before a password among their arguments.
COMMANDS = {
    "mysql|mariadb|7z": "-p",
    "sshpass|mongo|cqlsh|login": "-p ?",
    "sqlcmd|bcp|zip|mosquitto|ipmitool": "-P ?",
    "redis-cli|valkey-cli": "-a ",
    "ldap": "-w ",
    "curl": r"""(?:-u|--user) ["']?[\w.@-]+:""",
    "smbclient": r"-U [\w/\\]+%",
    "sqlplus": r"\w+/",
    "openssl": "pass:",
}

# For each kind: words of which the text must have one, a pattern around the value, and how that value must look.
# Case is ignored. The words spare the hook compiling patterns that cannot match.
RULES: dict[str, list[tuple[str, str, Callable[[str], bool]]]] = {
    "private key": [("-----begin", rf"(?s)({KEY_BLOCK}.*?(?:-----END [\w ]{{0,40}}-----|\Z))", bool)],
    "webhook URL": [("/webhookb2/", r"\.office\.com/webhookb2/([\w@/-]{100,})", bool)],
    "access token": [
        (PREFIXES, rf"((?:{PREFIXES})[\w-]{{20,}}(?:\.[\w-]+)*)", is_literal),
        ("akia|asia", r"(?-i:(A[KS]IA[A-Z0-9]{16})\b)", is_literal),
    ],
    "password in a URL": [
        # ://user:X@host, unless X is the user's name again, or a plain word for this machine.
        ("@", r"""://([^\s:/?#@"']*+):(?!\1@|[a-z]+@localhost|[a-z]+@127\.)([^\s/?#"']+)@""", is_literal),
        ("@", r"""://[^\s:/?#@"']*+:(?!\d+/)([^\s@"']{6,80}+)@""", is_password),  # X has an unescaped / ? or #
        ("@", r"://([\w-]{36,}+)@", is_key),  # https://X@host
        ("sig=|signature=", r"[?&][\w-]{0,8}sig(?:nature)?=([\w%+/-]+)", is_key),  # A signed link.
    ],
    "authorization header": [
        ("bearer|authorization", rf"""(?:bearer|authorization{SET}["']?\w+) ([\w.~+/-]{{8,}}=*)""", is_key),
        ("cookie", r"cookie: .{0,200}?(?:sess|sid|auth|token)[\w.-]{0,20}=([\w%.+/-]+)", is_key),
    ],
    "password": [
        ("pass|pw", f"{PASSWORD}(?:{SET}|{IS}| ){VALUE}", is_password),  # DB_PASS=X, with password X
        ("pass|pw", f"{PASSWORD}(?:{SET}|{IS}){QUOTED}", is_literal),  # In quotes, even plain words count.
        # SQL's IDENTIFIED BY 'X' and WITH PASSWORD 'X'
        ("identified|password", rf"(?:identified (?:with \w+ )?by|with password|--password) {QUOTED}", is_literal),
        ("is the", rf"(?<!\S){VALUE}\W? is the (?:\w+ )?password", is_password),  # X is the root password
        ("log|sign|cred|auth", f"{ACCOUNT}{VALUE}", is_password),  # Sign in as admin / X
        (
            "bundle_",
            rf"""bundle_\w{{1,40}}__\w{{1,40}}{SET}["']?([\w.-]+:[^\s"'/]{{6,}})""",
            is_password,
        ),  # A gem server's
        *((name, f"(?:{name}){ARGUMENTS} (?-i:{flag}){VALUE}", is_password) for name, flag in COMMANDS.items()),
    ],
    "key or token": [
        ("secret|key|token", f"{KEY}(?:{SET}|{IS}){VALUE}", is_key),  # API_KEY=X, the deploy token is X
        ("secret|key|token", f"(?:secret|token|(?:api|access|-).?key) {VALUE}", is_key),  # --token X
        ("secret", f"(?:secret.?key|[_.]secret){SET}{VALUE}", is_password),  # JWT_SECRET=X
    ],
}
# However a sentence is put, a random word that is close to one of these is a credential.
TELLING = "passw|passphrase|, pass |pass:|credential|secret|token|api key|login|log in|sign in|auth |auth="
WORD_WITH_DIGIT = r"""(?<![^\s"'`(=:])(?=\S{0,40}\d)[^\s"'`,;:=(){}<>\[\]\\/|]{10,}(?![\w/=])(?<!\.)"""
_BY_WORD = [(word, (kind, *rule[1:])) for kind in RULES for rule in RULES[kind] for word in rule[0].split("|")]


def spans(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each credential. They may overlap."""
    lower = text.lower()
    for kind, pattern, looks_secret in {rule: None for word, rule in _BY_WORD if word in lower}:
        for match in re.finditer(pattern, text, re.IGNORECASE):
            if match.lastindex and looks_secret(match[match.lastindex]):
                start, end = match.span(match.lastindex)
                if not is_id_in_prose(text[start:end], text[max(start - 80, 0) : start]):
                    yield start, end, kind
    for word in re.finditer(WORD_WITH_DIGIT, text) if re.search(TELLING, lower) else ():
        before = text[max(word.start() - 60, 0) : word.start()].rpartition("\n")[2]
        after = text[word.end() : word.end() + 30].partition("\n")[0]
        if re.search(TELLING, f"{before} {after}".lower()) and is_random(word[0]):
            yield *word.span(), "password or key"
