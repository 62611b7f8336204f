"""Gathering what a site shows, from one store."""

from contextlib import suppress
from functools import partial

from knowledge_lake.bundles import rendering
from knowledge_lake.bundles.model import Bundle
from knowledge_lake.errors import Invalid, KnowledgeError, Problem
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.gathering import notice_drift
from knowledge_lake.lake.model import Current, Subject
from knowledge_lake.lake.operations import Lake
from knowledge_lake.lake.preferences import BoostsAndBlocks, Preference, preferences
from knowledge_lake.review.notes import Notes
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.review.writing import write
from knowledge_lake.site import guide, history
from knowledge_lake.site.model import Contents, Currents, Private, Series
from knowledge_lake.text.typed import is_name
from knowledge_lake.workspace.workspace import Workspace

_CHARTED, _MOVE_DAYS, _RECENT_DAYS = 12, 14, 3


def gather(workspace: Workspace, *, private: bool) -> tuple[Contents, list[str]]:
    """The contents, and why anything was left out."""
    notice_drift(workspace, fully=True)
    lake = Lake(workspace, partial(write, workspace))

    def read(catalog: Catalog) -> tuple[Contents, list[str]]:
        problems = [*catalog.problems(), *lake.problems()]
        personas = [snapshot for snapshot in lake.personas(every=True) if is_name(snapshot.persona)]
        rendered, failures = _bundles(workspace, sorted({snapshot.persona for snapshot in personas}))
        contents = Contents(
            name=catalog.settings["name"],
            now=workspace.now(),
            stale_after_days=catalog.settings["stale_after_days"],
            facts=catalog.facts(every=True),
            bundles=rendered,
            failed_bundles=failures,
            lake=_currents(lake, workspace),
            preferences=[Preference.of(fields, path) for path, fields in catalog.documents("preference").items()],
            personas=personas,
            private=_private(workspace, catalog.commit, problems) if private else None,
        )
        left_out = (f"The bundle {name} was left out: {why}" for name, why in failures.items())
        return contents, [*map(str, problems), *left_out]

    return workspace.read(read)


def read_guide(workspace: Workspace, *, pages: bool) -> guide.Guide:
    """From the trunk, like everything else."""
    store, commit = workspace.store, workspace.trunk.commit
    config = guide.read_config(store.read(commit, guide.CONFIG) or b"")
    entries = store.changes(None, commit, [guide.SOURCE]) if pages else []
    if config is None:
        unused = any(entry.path.endswith(".md") for entry in entries)
        said = f"The pages in {guide.SOURCE} were left out. To include them, put `docs_dir: site` in {guide.CONFIG}."
        return guide.Guide({}, {}, [], [said] if unused else [])
    files = dict(store.contents([entry for entry in entries if guide.is_page_file(entry.path)]))
    if problems := [data for data in files.values() if isinstance(data, Problem)]:
        raise Invalid(problems)
    return guide.checked(config, {path: data for path, data in files.items() if isinstance(data, bytes)})


def _private(workspace: Workspace, commit: str, problems: list[Problem]) -> Private:
    waiting = None if workspace.past_commit else [proposal.created_at for proposal in Proposals(workspace).pending()]
    store = workspace.store
    fetched = "usual" in Notes(store.local_dir).recall("fetched")
    unfetched = bool(store.git.url_of(workspace.trunk.remote)) and not fetched
    return Private(commit, history.commits(store, commit), waiting, unfetched, history.forge_links(workspace), problems)


def _bundles(workspace: Workspace, personas: list[str]) -> tuple[list[Bundle], dict[str, str]]:
    """Each bundle, and as NAME.PERSONA each that a persona gets otherwise."""
    found, failures = [], {}
    for name in filter(is_name, rendering.names(workspace)):
        try:
            plain = rendering.bundle(workspace, rendering.Request(name, portable=True))
            found.append(plain)
            for persona in personas:
                theirs = rendering.bundle(workspace, rendering.Request(name, persona=persona, portable=True))
                if theirs.text != plain.text:
                    found.append(theirs._replace(name=f"{name}.{persona}"))
        except KnowledgeError as error:
            failures[name] = str(error)
    return found, failures


def _currents(lake: Lake, workspace: Workspace) -> Currents:
    now, all_topics, all_entities = workspace.now(), lake.topics(), lake.entities()
    topics, entities = all_topics[:_CHARTED], all_entities[:_CHARTED]
    oldest = min((subject.first_seen or now for subject in (*topics, *entities)), default=now)
    days = min(max((now - oldest).days + 1, 14), 365)

    def charted(current: Current, subjects: list[Subject]) -> list[Series]:
        return [Series(it, [score for _, score in lake.history(current, it.name, days=days)]) for it in subjects]

    moves = lake.moves("entities", days=_MOVE_DAYS)
    changes = sorted((it for group in moves for it in group), key=lambda move: -abs(move.after - move.before))
    # One burst leaves a name higher than it began for many days after it has turned.
    lately = {it.name for it in all_entities if it.last_seen and (now - it.last_seen).days < _RECENT_DAYS}
    lately &= {move.name for move in lake.moves("entities", days=_MOVE_DAYS / 2).rose}
    rising = [move for move in changes if round(move.after, 1) > round(move.before, 1) and move.name in lately]
    fading = [move for move in changes if round(move.after, 1) < round(move.before, 1)]
    series = charted("topics", topics), charted("entities", entities)
    blocked = _blocked(workspace, {it.name for it in topics + entities} | {it.name for it in changes})
    counts = len(all_topics), len(all_entities)
    return Currents(*series, *counts, blocked, rising, fading, _MOVE_DAYS, lake.performance())


def _blocked(workspace: Workspace, names: set[str]) -> set[str]:
    with suppress(Invalid):  # The file is named among the problems.
        rules = BoostsAndBlocks([each for each in preferences(workspace) if each.kind == "block"])
        return {name for name in names if not rules.allows(name)}
    return set()
