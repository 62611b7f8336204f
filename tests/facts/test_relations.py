"""The rules that tell duplicates, conflicts and related texts apart. The pairs are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake.facts.similarity.relations import LONGEST, Inference, is_certain, may_repeat, relate

FOLLOWS, CONTRADICTS, NEITHER = Inference(0, 1), Inference(1, 0), Inference(0, 0)


def pairs(text):
    return [tuple(line.strip().split(" | ")) for line in text.strip().splitlines()]


DUPLICATES = pairs("""
    Logs are kept 30 days. | logs are  kept 30 days
    Logs are kept 30 days. | Logs are retained thirty days.
    Logs are kept 30 days. | Logs are kept for 30 days.
    Sessions last 60 minutes. | Sessions last 1h.
    Audit logs are kept for a year. | Audit logs are kept for 12 months.
    Backups run nightly at 14:00. | Backups run every night at 2 pm.
    The limit is 1,000 requests. | The limit is 1k requests.
    The payments team owns refunds. | Refunds are owned by the payments team.
    Contractors can't deploy. | Contractors cannot deploy.
    The bot answers in English and Spanish. | The bot answers in English and Spanish!
""")
CONFLICTS = pairs("""
    Logs are kept 30 days. | Logs are kept 90 days.
    Logs are kept 30 days. | Logs are not kept.
    Logs are kept 30 days. | Logs aren’t kept.
    Logs are kept 30 days. | Logs are retained for 30 weeks.
    The service needs Python 3.1. | The service needs Python 3.10.
    The seat costs $20. | The seat costs €20.
    The demo is reset on Sundays. | The demo is reset on Mondays.
    Dark mode is enabled by default. | Dark mode is turned off by default.
    Usernames are case-sensitive. | Usernames are case-insensitive.
    Migrations run before the deploy. | Migrations run after the deploy.
    Batches have at least 100 rows. | Batches have at most 100 rows.
    The backend is written in Go. | The backend is written in Rust.
    The parser is written in C. | The parser is written in C++.
    The primary region is eu-west-1. | The primary region is eu-west-2.
    The growth team owns signup. | Signup is owned by the identity team.
    The auth service calls the profile service. | The profile service calls the auth service.
    The gateway calls the ledger. | The gateway is called by the ledger.
    Search has 3 replicas and 5 shards. | Search has 5 replicas and 3 shards.
    Receipts are sent by the orders service. | Receipts are sent by the mail service.
    The pool has 8 threads. | We raised the pool from 8 to 16 threads.
    Install packages with npm. | Install packages with pnpm instead of npm.
    Ask in the ops channel. Logs are kept 30 days. | Logs are kept 90 days; the auditors asked for it.
    日志保留30天 | 日志保留90天
    日志会保留 | 日志不会保留
    Логи хранятся 30 дней | Логи не хранятся
""")
BOTH_STAND = pairs("""
    The platform team owns search. | The platform team owns the build cache.
    The CLI supports Linux. | The CLI supports macOS.
    The read timeout is 10 seconds. | The write timeout is 30 seconds.
    Debug logging is enabled in development. | Debug logging is disabled in production.
    The EU cluster runs in Frankfurt. | The US cluster runs in Virginia.
    The CDN caches images for 30 days. | The CDN caches pages for 5 minutes.
    Redis is used for rate limiting. | Redis is used for session storage.
    Never commit .env files. | Never commit generated files.
    The minimum password length is 10. | The maximum password length is 128.
""")
# Too fine for the rules to call conflicts, but never duplicates.
CORRECTIONS = pairs("""
    A reviewer must approve the release. | Every reviewer must approve the release.
    Clients must retry. | Clients may retry.
    Review is optional. | Review is forbidden.
    The v1 API is deprecated. | The v1 API is retired.
    The limit is 10. | The limit was 10.
    Alerts go to the product team. | Alerts go to the production team.
    Data is copied to the archive. | Data is copied from the archive.
    Logs are kept 30 days. | Logs are kept 30 days, except in the EU.
    Refunds take 5 days. | Refunds take 5 business days.
    The check is x > 0. | The check is x >= 0.
    The migration status is ✅ | The migration status is ❌
    Logs are kept and traces are sampled. | Logs are not kept and traces are not sampled.
    The default branch is master. | The default branch is main.
    Stock is reserved when the order is placed. | Stock is reserved when payment succeeds.
""")


@pytest.mark.parametrize(("first", "second"), DUPLICATES)
def test_the_same_claim_in_another_spelling_is_a_duplicate(first, second):
    assert relate(first, second) == relate(second, first) == "duplicate"


@pytest.mark.parametrize(("first", "second"), CONFLICTS)
def test_another_value_for_the_same_thing_is_a_conflict(first, second):
    assert relate(first, second) == relate(second, first) == "conflict"


@pytest.mark.parametrize(("first", "second"), BOTH_STAND)
@pytest.mark.parametrize("judged", [None, (CONTRADICTS, CONTRADICTS)])
def test_claims_that_can_both_hold_are_only_related(first, second, judged):
    assert relate(first, second, 0.8, judged) == relate(second, first, 0.8, judged) == "related"


@pytest.mark.parametrize(("first", "second"), CONFLICTS + CORRECTIONS)
@pytest.mark.parametrize("judged", [None, (FOLLOWS, FOLLOWS)])
def test_a_correction_is_no_duplicate_even_if_both_models_say_so(first, second, judged):
    assert "duplicate" not in (relate(first, second, 1.0, judged), relate(second, first, 1.0, judged))


CERTAIN = pairs("""
    Logs are kept 30 days. | Logs are retained for 90 days.
    Dark mode is enabled by default. | Dark mode is turned off by default.
    Migrations run before the deploy. | Migrations run after the deploy.
    Use default exports. | Never use default exports.
""")
UNSURE = pairs("""
    The frontend uses React. | The frontend uses TypeScript.
    The backend is written in Go. | The backend is written in Rust.
    The CLI supports Python 3.11. | The CLI supports Python 3.12.
    Use the logger instead of print. | Never use print; use the logger.
    Deploys need approval. | Without approval, deploys are blocked.
    Only admins deploy. | Non-admins deploy nothing.
""")


@pytest.mark.parametrize(("first", "second"), CERTAIN)
def test_the_same_words_with_another_figure_or_a_denial_surely_conflict(first, second):
    assert relate(first, second) == "conflict"
    assert is_certain(first, second)
    assert not may_repeat(first, second, 1.0)


@pytest.mark.parametrize(("first", "second"), UNSURE + BOTH_STAND + DUPLICATES)
def test_other_names_or_other_words_are_no_sure_conflict(first, second):
    assert not is_certain(first, second)
    assert not is_certain(second, first)


@pytest.mark.parametrize("form", ["{}. {}: {}", "Rules > {}. {}: {}", "Setup: Step {}. {}: {}"])
def test_the_number_of_an_item_or_a_heading_is_no_figure(form):
    first = form.format(1, "Traces", "They are kept 30 days.")
    assert not is_certain(first, form.format(2, "Builds", "They run in a container."))
    assert is_certain(first, form.format(2, "Traces", "They are kept 90 days."))


def test_a_near_wording_may_be_a_repeat():
    assert may_repeat("Run the linter before committing.", "Before you commit, run the linter.", 0.0)
    assert may_repeat("Releases go out on Tuesdays.", "We ship every Tuesday.", 0.8)
    assert not may_repeat("Secrets are stored in Vault.", "Secrets are rotated every quarter.", 0.5)


def test_close_texts_conflict_on_less_evidence():
    texts = "The version is passed in a header.", "The version is passed as a query parameter."
    assert (relate(*texts, 0.5), relate(*texts, 0.9)) == ("related", "conflict")


def test_unrelated_texts_have_no_relation():
    assert relate("Logs are kept 30 days.", "The office closes for 3 days in May.", 0.2) is None
    assert relate("Logs are kept 30 days.", "Invoices are numbered in sequence.") is None


def test_the_judge_finds_what_rules_cannot():
    assert (
        relate("Type errors break the build.", "The build fails on type errors.", 0.9, (FOLLOWS, FOLLOWS))
        == "duplicate"
    )
    assert relate("Lock files are committed.", "Lock files are ignored.", 0.7, (CONTRADICTS, CONTRADICTS)) == "conflict"


def test_an_abbreviation_is_not_another_name():
    texts = "Customer data must not leave the EU.", "Customer data has to stay inside the European Union."
    assert relate(*texts, 0.8, (FOLLOWS, FOLLOWS)) == "duplicate"


def test_a_claim_about_another_thing_is_no_duplicate_though_it_seems_to_follow():
    assert (
        relate("Build logs are kept in a bucket.", "Build scripts sit in a folder.", 0.7, (FOLLOWS, NEITHER))
        == "related"
    )


def test_a_text_that_adds_a_figure_is_no_duplicate():
    assert (
        relate("We archive logs after 30 days.", "Logs get moved to an archive.", 0.9, (FOLLOWS, NEITHER)) == "related"
    )


def test_texts_that_differ_past_what_is_read_are_no_duplicates():
    start = "The runbook has many steps. " * (LONGEST // 20)
    assert relate(start + "Restart it.", start + "Never restart it.", 1.0, (FOLLOWS, FOLLOWS)) == "related"


WORDS = st.sampled_from(" ".join(first for first, _ in CONFLICTS + BOTH_STAND + CORRECTIONS).split())
TEXTS = st.lists(WORDS | st.text(max_size=4), max_size=12).map(" ".join)


@given(TEXTS, TEXTS, st.lists(st.integers(0, 10**6), min_size=2, max_size=2, unique=True))
def test_a_changed_number_is_never_a_duplicate(before, after, numbers):
    first, second = (f"{before} {number} {after}" for number in numbers)
    assert relate(first, second, 1.0, (FOLLOWS, FOLLOWS)) != "duplicate"


@given(TEXTS, TEXTS)
def test_an_added_negation_is_never_a_duplicate(before, after):
    assert relate(f"{before} {after}", f"{before} not {after}", 1.0) != "duplicate"


@given(TEXTS, TEXTS)
def test_any_two_texts_stand_the_same_either_way(first, second):
    assert relate(first, first) == "duplicate"
    assert relate(first, second) == relate(second, first)
