"""The public part of a store, as a store of its own.

A public site is built from this copy, so no page, count, ranking or template can give away what was never put in it.
"""

from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from knowledge_lake.errors import Invalid, KnowledgeError, Problem
from knowledge_lake.facts import tables
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.files import file_of
from knowledge_lake.facts.gathering import notice_drift
from knowledge_lake.facts.model import Fact, path_of
from knowledge_lake.lake import log, personas
from knowledge_lake.lake.curation import Curation
from knowledge_lake.lake.lists import entries
from knowledge_lake.lake.model import CURRENTS, Outcome, Record, digest
from knowledge_lake.lake.preferences import BoostsAndBlocks, Preference, preferences, wording
from knowledge_lake.lake.view import View
from knowledge_lake.site.mentions import Ids
from knowledge_lake.store import commits
from knowledge_lake.store.git import Git
from knowledge_lake.store.lake_identity import as_of
from knowledge_lake.store.layout import SETTINGS, kind_of, stem
from knowledge_lake.store.repository import Store
from knowledge_lake.store.yaml_writer import dump
from knowledge_lake.workspace.workspace import Workspace

Files = dict[str, bytes]
_SETTINGS = ("format", "name", "timezone", "stale_after_days", "budget")


def public_store(workspace: Workspace, folder: Path) -> Workspace:
    """Make the copy in a new `folder`. Raises KnowledgeError if nothing is public, or a private fact is named."""
    notice_drift(workspace, fully=True)
    files = log.read(workspace, lambda view: _files(workspace, view))
    folder.mkdir()
    git, now = Git(folder), workspace.now()
    git("init", "--quiet", "--template=", "--initial-branch=main")
    git("config", "commit.gpgsign", "false")
    store = Store(folder)
    git("-c", "core.hooksPath=/dev/null", "update-ref", "refs/heads/main", commits.build(store, files, "Copy", [], now))
    copy = Workspace(store, clock=lambda: now, layered=False)
    _copy_drift(workspace.read(lambda catalog: catalog.facts()), copy)
    return copy


def _copy_drift(facts: Sequence[Fact], copy: Workspace) -> None:
    """The copy has no code to compare with. It learns whether each fact's has changed, but never what or where."""
    tied = (fact for fact in facts if fact.drift or fact.code_unchanged)
    rows = [("its code has changed" if fact.drift else "", fact.code_unchanged, fact.id) for fact in tied]
    selected = f"SELECT id, {tables.BASIS}, ?, ? FROM facts WHERE id = ?"
    commit = copy.read(lambda catalog: catalog.commit)
    with copy.index.transaction("IMMEDIATE"):
        copy.index.db.executemany(f"INSERT INTO drift (id, basis, reason, unchanged) {selected}", rows)
        copy.index.set_note("compared", commit)


def _files(workspace: Workspace, view: View) -> Files:
    catalog, settings = view.catalog, view.catalog.settings
    scopes, parts = settings["site"]["public_scopes"], settings["site"]["public_parts"]
    if not scopes and not parts:
        raise KnowledgeError(f"Nothing is public. List scopes under site.public_scopes in {SETTINGS}, and commit it.")
    # Every block counts, whoever it is for. What it matches is left out here, so that it holds without being published.
    blocks = [each for each in preferences(workspace) if each.kind == "block"]
    unblocked = BoostsAndBlocks(blocks)
    kept = (*_SETTINGS, "lake") if "lake" in parts else _SETTINGS
    files = {SETTINGS: dump({name: settings[name] for name in kept if settings.get(name) is not None})}
    files |= {path_of(fact.topic, fact.id): file_of(fact) for fact in _facts(catalog, scopes, unblocked)}
    if "preferences" in parts:
        for path, fields in catalog.documents("preference").items():
            if not Preference.of(fields, path).expired(catalog.today):
                files[path] = dump({name: value for name, value in fields.items() if value and name != "reason"})
    if "personas" in parts:
        for persona in as_of(personas.snapshots(workspace), catalog.today).values():
            lists = {name: getattr(persona, name) for name in ("values", "interests", "examples")}
            shown = {name: [*filter(unblocked.allows, texts)] for name, texts in lists.items()}
            files[persona.path] = dump(persona.carried() | shown)
    if "templates" in parts:
        store = workspace.store
        templates = [it for it in store.changes(None, catalog.commit, ["lake"]) if kind_of(it.path) == "template"]
        files |= {path: data for path, data in store.contents(templates) if isinstance(data, bytes)}
    return files | (_lake(view, blocks) if "lake" in parts else {})


def _facts(catalog: Catalog, scopes: Container[str], unblocked: BoostsAndBlocks) -> list[Fact]:
    """The served facts of `scopes`, without their checks, extra fields and links to the others."""
    facts = catalog.facts(every=True)
    shown = {
        it.id: it for it in facts if it.scope in scopes and it.status == "active" and unblocked.allows(wording(it))
    }
    unreadable = [stem(problem.path) for problem in catalog.problems("fact")]
    private = Ids({*unreadable, *(fact.id for fact in facts if fact.scope not in scopes)})
    if problems := [problem for fact in shown.values() for problem in _mentions(fact, private)]:
        raise Invalid(problems)
    # `not_secret` may quote a check or an extra field.
    bare = (fact._replace(supersedes=(), checks=(), extra=None, not_secret=()) for fact in shown.values())
    return [fact._replace(disputes=[it for it in fact.disputes if it in shown]) for fact in bare]


def _mentions(fact: Fact, private: Ids) -> Iterator[Problem]:
    texts = filter(None, [fact.body, fact.source, fact.provenance, *fact.evidence])
    for name in sorted({name for text in texts for name in private.named_in(text)}):
        mend = "Reword it, or give both facts the same scope. No site was built."
        yield Problem(fact.path, 1, f"this public fact names {name}, which is not public", mend)


def _lake(view: View, blocks: Sequence[Preference]) -> Files:
    """The curated names and the log, less what is blocked under any of its names."""
    unblocked, files, aliases = BoostsAndBlocks(blocks), {}, list[Preference]()
    for current in CURRENTS:
        listed = []
        for entry in Curation(entries(view.catalog, current)).entries:
            if unblocked.allows(" ; ".join([*entry.names, *entry.ids])):
                listed.append({name: value for name, value in entry._asdict().items() if value})
            else:
                aliases += [Preference(name, "block", name) for name in (*entry.names, *entry.ids)]
        files[f"lake/{current}.yaml"] = dump({current: listed})
    unblocked = BoostsAndBlocks([*blocks, *aliases])
    records = [*view.ledger.latest(), *map(_verdict, view.ledger.latest(outcomes=True))]
    return files | log.log_files([it for it in records if not unblocked or unblocked.allows(_words(it))], view.now)


def _verdict(outcome: Record) -> Record:
    """Without a reviewer's reason, and without the text unless it is already out in the world."""
    hidden = ("reason",) if outcome["status"] == "published" else ("reason", "text")
    draft = digest(Outcome.of(outcome).key)  # Its text may be all that ties a draft's outcomes together.
    return {name: value for name, value in outcome.items() if name not in hidden} | {"draft": draft}


def _words(record: Record) -> str:
    texts = (record.get(name) for name in ("text", "summary", "topic", "source", "url"))
    return " ; ".join([*filter(None, texts), *record.get("entities", ())])
