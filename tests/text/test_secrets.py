"""Credentials are found and masked. Every token here is made at run time, so none is in the repository."""

import base64
import functools
import json
import random
import re
import string
import subprocess
import sys
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge_lake.text import secrets
from knowledge_lake.text.secrets import MASK, Secret, find, mask
from tests.support import git

RANDOM = random.Random(1)
HEX = "0123456789abcdef"


def made(length, alphabet=string.ascii_letters + string.digits):
    return "".join(RANDOM.choices(alphabet, k=length))


def random_uuid():
    return str(uuid.UUID(made(32, HEX)))


def encoded(data):
    return base64.urlsafe_b64encode(json.dumps(data).encode()).decode().rstrip("=")


def key_block(kind="RSA ", joint="\n"):
    return joint.join([f"-----BEGIN {kind}PRIVATE KEY-----", made(64), made(64), f"-----END {kind}PRIVATE KEY-----"])


TOKENS = {
    "github": "ghp_" + made(36),
    "github, made up": "ghp_" + "a1" * 18,
    "github, fine-grained": f"github_pat_{made(22)}_{made(59)}",
    "gitlab": "glpat-" + made(20),
    "aws": "AKIA" + made(16, string.ascii_uppercase + "234567"),
    "slack": f"xoxb-{made(11, string.digits)}-{made(13, string.digits)}-{made(24)}",
    "slack webhook": f"https://hooks.slack.com/services/T{made(8).upper()}/B{made(10).upper()}/{made(24)}",
    "stripe": "sk_live_" + made(24),
    "openai": f"sk-{made(20)}T3Blbk{'FJ'}{made(20)}",
    "openai, project": "sk-proj-" + made(156),
    "anthropic": f"sk-ant-api03-{made(93)}AA",
    "google": "AIza" + made(35),
    "npm": "npm_" + made(36),
    "hugging face": "hf_" + made(34, string.ascii_letters),
    "digitalocean": "dop_v1_" + made(64, HEX),
    "sendgrid": f"SG.{made(22)}.{made(43)}",
    "jwt": f"{encoded({'alg': 'HS256', 'typ': 'JWT'})}.{encoded({'sub': 'deploy', 'iat': 1780000000})}.{made(43)}",
    "private key": key_block(),
    "private key in JSON": key_block("", joint="\\n"),
    "ssh key": key_block("OPENSSH ", joint="\n  "),
}
CONTEXTS = [
    ("Authorization: Bearer %s", made(32)),
    ('{"Authorization": "Basic %s"}', base64.b64encode(b"deploy:" + made(10).encode()).decode()),
    ("postgres://app:%s@db.internal/main", "hunter" + "22"),
    ("redis://:%s@cache:6379", "p@ss" + made(4)),
    ('password = "%s"', "correct" + "horse"),
    ("passphrase='%s'", " ".join(["correct", "horse", "battery"])),
    ("password: %s", "correct-horse" + "-9"),
    ("SECRET_KEY=%s", "very-long-and-" + "lame-key-2024"),
    ("DB_PASSWORD=%s", "hunter" + "2"),
    ('{\\"password\\": \\"%s\\"}', made(9)),
    ("aws_secret_access_key = %s", made(39) + "7"),
    ("DD_API_KEY: %s", made(32, HEX)),
    ("https://ci.internal/hook?token=%s&ref=main", made(20) + "4"),
    ("The staging password is %s.", "Tr0ub4dor" + "&3"),
    ("The admin password for the Grafana box is `%s`", "admin" + "123"),
    ("**Password:** %s", "hunter" + "2"),
    ("DB_PASS=%s", "hunter" + "2"),
    ("Server=db;Uid=app;Pwd=%s;", "hunter" + "2"),
    ("<password>%s</password>", made(9)),
    ("psql --password %s", "hunter" + "2"),
    ("curl -s -u deploy:%s https://ci.internal", "hunter" + "2"),
    ("mysql://app:%s@db/main", "p#ss/" + made(4)),
    ("git clone https://%s@git.internal/api.git", made(40, HEX)),
    ("The API key for staging is %s.", made(32, HEX)),
    ("The Heroku key is %s, since May", random_uuid()),
    ("api_key = `%s`", made(32, HEX)),
    ("api_key: %s", "x7Kq2mZp" + "9Lw4"),
    ("client_secret: %s", random_uuid()),
    ("MAILER_KEY=%s", made(32, HEX)),
    ("FAL_KEY=%s", f"{random_uuid()}:{made(32, HEX)}"),
    ('process.env.SEARCH_TOKEN || "%s"', random_uuid()),
    ('os.getenv("API_KEY", "%s")', made(32, HEX)),
    ("deploy --token %s --force", made(40, HEX)),
    ("CIRCLECI_PROJECT: %s", made(40, HEX)),
    ("AMPLITUDE_SECRET_KEY=%s", made(32, HEX)),
    ("bitly access token: %s", made(40, HEX)),
    ('BUNDLE_ENTERPRISE__CONTRIBSYS__COM: "%s"', f"{made(8, HEX)}:{made(8, HEX)}"),
    ("BUNDLE_GEMS__ACME__IO=%s", "ci:hunter" + "22"),
    ("wandb = %s", made(40, HEX)),
    ("wandb: %s", made(40, HEX)),
    ("The id of the app is 7 and its API key is %s.", made(32, HEX)),
    ("The deploy token: %s", random_uuid()),
    ("curl -H 'Authorization: Basic %s'", base64.b64encode(b"ci:" + made(4).encode()).decode()),
    ("Log in to Grafana as admin with password %s.", made(12) + "4"),
    ("The Grafana login is admin / %s.", "Summer" + "2024!"),
    ("%s is the password for the shared account.", "Acme#" + "2025"),
    ("CREATE USER app WITH PASSWORD '%s';", "correct" + "horse"),
    ("mysql -h db.internal -u root -p%s orders", "hunter" + "22"),
    ("docker login -u ci -p %s registry.internal", "hunter" + "22"),
    ("redis-cli -h cache.internal -a %s ping", "hunter" + "22"),
    ("sqlcmd -S sql.internal -U sa -P '%s'", "hunter" + "22"),
    ("keytool -list -keystore prod.jks -storepass %s", "hunter" + "22"),
    ("echo %s | vault login -", "Zq4Tn7" + "xWb2Lmk"),
    ("curl -H 'Cookie: sessionid=%s' https://admin.internal", made(32, HEX)),
    ("VAULT_TOKEN=%s", "hvs." + made(24)),
    ("SECRET_KEY_BASE=%s", made(128, HEX)),
    (
        "https://acme.webhook.office.com/webhookb2/%s",
        f"{random_uuid()}@{random_uuid()}/IncomingWebhook/{made(32, HEX)}",
    ),
]
CLEAN = [
    f"Fixed in {made(40, HEX)}, see https://github.com/acme/api/commit/{made(40, HEX)}",
    f"The token refresh broke in {made(40, HEX)}; the image is api@sha256:{made(64, HEX)}",
    f"The idempotency key: {random_uuid()}, and the token: {random_uuid()}",
    "postgres://app:${DB_PASSWORD}@db/main, https://user:<password>@host and amqp://user:password@host",
    'password = "${DB_PASSWORD}", password: $PASS_2, token: ${{ secrets.TOKEN }}, password = "********"',
    'password = os.environ["PASS2"]; api_key = "YOUR_API_KEY_GOES_HERE_1"',
    "Authorization: Bearer $TOKEN, or a bearer authentication-scheme header",
    "Password: required. Passwords are hashed with argon2id. The token: expires after 15 minutes.",
    "Secret: arn:aws:secretsmanager:eu-west-1:123456789012:secret:billing",
    "GitHub tokens start with ghp_, and a key file with -----BEGIN RSA PRIVATE KEY----- as its first line.",
    "id: billing-retries-use-idempotency-keys\nlearned_at: '2026-06-10T12:30:00.123456Z'",
    "AbstractSingletonProxyFactoryBean is in src/main/java/HTTPServerConfig2.java on https://git.internal:8443/a@b",
    f"CircleCI broke at: {made(40, HEX)}. In CircleCI, {made(40, HEX)} is green. CIRCLECI_SHA1={made(40, HEX)}",
    f"The Sentry image is sentry@sha256:{made(64, HEX)}, and HEROKU_APP_ID={random_uuid()}",
    f"Rollback point: {made(40, HEX)}. The cache key is {made(32, HEX)}. IDEMPOTENCY_KEY={random_uuid()}",
    f"The GPG signing key is {made(40, HEX).upper()}, and the KMS key: {random_uuid()}",
    f"The API key rotation landed in {made(40, HEX)}. API_KEY=00000000-0000-0000-0000-000000000000",
    "The password is base64-encoded. The password is in 1Password. The password of a user is argon2id.",
    "The password is bcrypt12 hashed. S3_KEY=exports/2026/06/10/a1b2c3d4e5f6.csv is the last export.",
    "The wait after a wrong password is 30min. The API key is rotated-every-90-days.",
    "Set SORT_KEY=created_at_2026 and FIRST_PASS=true; see OAuth2Client, http://localhost:3000/users/@me and http://host:port/x/@me",
    f"The commit that leaked the API key is {made(40, HEX)}. The fix for the password was {made(40, HEX)}.",
    "postgres://postgres:postgres@localhost/test, redis://:devpassword@redis:6379 and POSTGRES_PASSWORD=example",
    "docker run --name mysql -p3306:3306 mysql:8, then mysql -u root -p",
    "The ticket about the password is OPS-1234. The hash for a password is bcrypt12.",
    "Send Authorization: Bearer accessToken, or Authorization: Basic base64-encoded credentials",
    "The k8s secret: `billing-db-credentials-v2`. The password for prod is kv/prod/db1. Use curl -u email:api_token",
    "The last rotation of the password was Q3-2026. The account that holds the secret is 123456789012.",
    f"The id of the encryption key is {random_uuid()}. GPG_SIGNING_KEY={made(16, HEX).upper()}",
    f"CIRCLECI_SHA={made(40, HEX)} TAG={made(40, HEX)}, and CircleCI broke at: {made(40, HEX)}",
    "密码每九十天更换一次 \ud800",
]


@pytest.mark.parametrize("name", TOKENS)
def test_a_token_is_found_on_its_line_and_masked_whole(name):
    text = f"Café 部署\nuse {TOKENS[name]} to deploy\n"
    assert [secret.line for secret in find(text)] == [2]
    assert mask(text) == f"Café 部署\nuse {MASK} to deploy\n"


@pytest.mark.parametrize(("context", "value"), CONTEXTS, ids=[context for context, _ in CONTEXTS])
def test_a_value_without_a_format_is_known_by_its_context(context, value):
    assert mask(context % value) == context % MASK
    assert find(context % value)
    assert find(context % MASK) == []


@pytest.mark.parametrize("text", CLEAN, ids=range(len(CLEAN)))
def test_hashes_placeholders_and_prose_are_not_secrets(text):
    assert find(text) == []
    assert mask(text) == text


def test_the_name_of_a_secret_is_not_its_value():
    assert find("The secret is StripeKeyV2Staging.") == []


def test_every_secret_is_named_by_kind_and_line_alone():
    text = f"{TOKENS['stripe']}\n\n{TOKENS['private key']}\n{TOKENS['github']}"
    assert find(text) == [Secret("stripe-access-token", 1), Secret("private key", 3), Secret("access token", 7)]


def test_a_key_that_was_cut_short_is_masked_to_the_end():
    assert mask("log: " + key_block()[:120]) == f"log: {MASK}"


def test_clean_text_does_not_load_the_scanner():
    code = "import sys, knowledge_lake.text.secrets as s; "
    code += f"[*map(s.mask, {CLEAN!a})]; print('kingfisher_sdk' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.text(), st.sampled_from(sorted(TOKENS)), st.text())
def test_no_surrounding_text_hides_a_token(before, name, after):
    assert TOKENS[name][-12:] not in mask(f"{before} {TOKENS[name]} {after}")


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "aB",
        "a1-",
        "password=",
        'token="',
        "://a:",
        "bearer ",
        "-----BEGIN PRIVATE KEY-----",
        "curl ",
        "password of ",
        "sentry key 0123456789ab is one of many such keys ",
    ],
)
def test_a_megabyte_of_near_misses_is_scanned_to_its_end(unit):
    assert mask(f"{unit * (1_000_000 // len(unit))} .\n{TOKENS['stripe']}").endswith(MASK)


def sample(nodes):
    """A random text that a parsed pattern matches."""
    return "".join(sample_node(str(operator), value) for operator, value in nodes)


def sample_node(operator, value):
    if operator == "LITERAL":
        return chr(value)
    if operator == "BRANCH":
        return sample(RANDOM.choice(value[1]))
    if operator == "SUBPATTERN":
        return sample(value[3])
    if operator.endswith("REPEAT"):
        low, high, body = value
        return "".join(sample(body) for _ in range(RANDOM.randint(low, min(high, low + 30))))
    if operator == "IN":
        return RANDOM.choice(members(tuple(value)))
    return "" if operator == "AT" else made(1)


@functools.cache
def members(items):
    pattern = re._compiler.compile(re._parser.SubPattern(re._parser.State(), [(re._constants.IN, items)]))
    return pattern.findall(string.printable[:97])


def samples(count):
    """Random texts that each of the scanner's rules finds, with the rule's id."""
    scanner = secrets._scanner()
    for rule in scanner.rules.metadata():
        pattern = scanner.rules.detail(rule["id"])["detection_regex"].replace(r"\z", "$").replace("(?i)", "")
        nodes = re._parser.parse(pattern.replace("[:alnum:]", "a-zA-Z0-9").replace("(?<", "(?P<"))
        texts = (sample(nodes) for _ in range(count))
        yield from ((rule["id"], text) for text in texts if any(is_a_key(it, text) for it in scanner.scan(text)))


def is_a_key(found, text):
    """Ids are public, and a hash counts only where people would put a key, which these samples do not."""
    value = text[found.location["start_offset"] : found.location["end_offset"]]
    return found.visible and not found.rule_id.endswith("-id") and not secrets.values.is_hash(value)


def test_the_cheap_check_passes_over_little_that_the_scanner_finds_and_over_no_whole_rule():
    results = [(rule, bool(find(text))) for rule, text in samples(10)]
    assert len(results) > 2500
    assert sum(not found for _, found in results) < len(results) / 25
    unseen = {rule for rule, _ in results} - {rule for rule, found in results if found}
    assert [rule for rule in unseen if "curl" not in rule] == []  # CONTEXTS has curl as people write it.


def test_masking_knows_each_vendor_whose_setting_makes_a_hash_a_key():
    scanner, rng = secrets._scanner(), random.Random(2)
    vendors = {re.sub(r".*[./]", "", rule["id"]).split("-")[0] for rule in scanner.rules.metadata()}
    hashes = ["".join(rng.sample(HEX * 5, size)) for size in (32, 40, 64)] + ["9dd2ae39-fab4-4d54-87dc-2324328ed95e"]
    keys = [text for vendor in sorted(vendors) for value in hashes if find(text := f"{vendor} = {value}")]
    assert len(keys) > 10
    assert [text for text in keys if MASK not in mask(text)] == []


DEMO = "Welcome" + "2026"


def test_a_person_overrules_a_false_alarm_for_that_text_alone(store, cli, tmp_path):
    git(tmp_path, "init", "--quiet", "--bare", "remote.git")
    git(store.root, "remote", "add", "origin", tmp_path / "remote.git")
    text, flags = f"The demo's password is {DEMO}.", ("--topic", "demo", "--not-secret", DEMO)
    assert "--not-secret" in cli("add", text, "--topic", "demo", code=1).stderr
    assert "holds a secret" in cli("add", f"{text} Or use {TOKENS['gitlab']}.", *flags, code=1).stderr
    cli("add", text, "--id", "demo", *flags)
    cli("propose", f"Visitors sign in with password {DEMO}.", "--id", "visitors", *flags)
    cli("sync")
    assert store.facts.get("demo").not_secret == [DEMO]
    assert f"is none: {DEMO}" in cli("report", "visitors").stdout.replace("`", "")
    cli("approve", "visitors")
    cli("validate")
    cli("sync")
    assert DEMO in git(tmp_path / "remote.git", "show", "main:facts/demo/visitors.yaml")
    assert "holds a secret" in cli("add", f"The kiosk's password is {DEMO}.", "--topic", "demo", code=1).stderr
    file = store.root / "facts/demo/demo.yaml"
    file.write_text(file.read_text().replace(f"{DEMO}.", f"{DEMO}7."))
    assert [problem.cause for problem in store.validate()] == ["this holds a secret (password)"]


def test_an_agent_cannot_overrule_an_alarm(store, cli, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "1")
    for command in ("add", "propose"):
        said = cli(command, f"The password is {DEMO}.", "--topic", "demo", "--not-secret", DEMO, code=2).stderr
        assert "a person" in said
