"""Reading and writing preferences."""

from collections.abc import Sequence
from datetime import date

from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.model import Fact
from knowledge_lake.facts.stores import Plan
from knowledge_lake.lake.preferences import Preference
from knowledge_lake.store.changes import Change
from knowledge_lake.store.layout import stem
from knowledge_lake.text import canonical
from knowledge_lake.workspace.workspace import Workspace


def preferences(workspace: Workspace, *, every: bool = False) -> list[Preference]:
    """Those of the store and its layers; with `every`, expired ones too. Raises Invalid rather than miss a block."""

    def all_or_none(catalog: Catalog) -> list[Preference]:
        if problems := catalog.problems("preference"):
            raise Invalid(problems)
        return _readable(catalog)

    found = [preference for layer in workspace.stack for preference in layer.read(all_or_none)]
    return [preference for preference in found if every or not preference.expired(workspace.today())]


def in_force(workspace: Workspace, persona: str | None = None, channel: str | None = None) -> list[Preference]:
    return [preference for preference in preferences(workspace) if preference.applies(persona, channel)]


def unblocked(workspace: Workspace, facts: Sequence[Fact]) -> list[Fact]:
    """Those of `facts` that no block keeps from every agent. Raises Invalid rather than miss a block."""
    blocks = [preference for preference in in_force(workspace) if preference.kind == "block"]
    if not blocks or not facts:
        return [*facts]
    from knowledge_lake.lake.ranking import BoostsAndBlocks

    rules = BoostsAndBlocks(blocks)
    return [fact for fact in facts if rules.allows(wording(fact))]


def wording(fact: Fact) -> str:
    """The text of a fact that blocks and boosts are looked for in."""
    return f"{fact.body} ; {fact.id} ; {fact.topic}"


def prefer(kind: str, text: str, **options: str | float | date | None) -> Plan[Preference]:
    """Add a preference; `options` are its other fields. Raises KnowledgeError for an exact repeat."""
    from knowledge_lake.facts.rules import new_id
    from knowledge_lake.store import documents
    from knowledge_lake.store.yaml_writer import dump

    given = {name: str(value) for name, value in options.items() if value is not None}

    def plan(catalog: Catalog) -> tuple[Preference, Change]:
        paths = [*catalog.documents("preference"), *(problem.path for problem in catalog.problems("preference"))]
        name = new_id(f"{kind} {text}", set(map(stem, paths)))
        fields = {"id": name, "kind": kind, "text": text, **given, "created_at": str(catalog.today)}
        typed = documents.drafted("preference", fields)
        preference = Preference.of(typed, f"lake/preferences/{name}.yaml")
        for old in _readable(catalog):
            if _gist(old) == _gist(preference) and not old.expired(catalog.today):
                raise KnowledgeError(f"This repeats the preference {old.id}. To change it, edit {old.path}.")
        data = dump({field: typed[field] for field in fields})
        return preference, Change(f"Prefer: {name}", {preference.path: data}, name)

    return plan


def _readable(catalog: Catalog) -> list[Preference]:
    return [Preference.of(fields, path) for path, fields in catalog.documents("preference").items()]


def _gist(preference: Preference) -> tuple[str | None, ...]:
    return preference.kind, canonical(preference.text), preference.persona, preference.channel
