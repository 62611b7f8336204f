"""Reading and writing the snapshots of personas."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date

from knowledge_lake.errors import Invalid, KnowledgeError, NotFound
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.stores import Plan
from knowledge_lake.lake.lists import refuse_unreadable
from knowledge_lake.lake.preferences import preferences
from knowledge_lake.store.changes import NO_CHANGE, Change
from knowledge_lake.store.lake_identity import Identity, as_of
from knowledge_lake.text.dates import parse_date
from knowledge_lake.text.typed import as_name, is_name
from knowledge_lake.workspace.workspace import Workspace


def snapshots(workspace: Workspace) -> list[Identity]:
    """Of every persona, the earliest first."""
    found = []
    for path, fields in workspace.read(lambda catalog: catalog.documents("identity")).items():
        with suppress(Invalid):  # `validate` names it.
            found.append(Identity.of(fields, path))
    return sorted(found, key=lambda snapshot: (snapshot.persona, snapshot.as_of))


def choose_persona(workspace: Workspace, named: str | None) -> str | None:
    """The persona that is named, or else the only one. Raises NotFound for a misspelt one, which would miss blocks."""
    known = sorted({snapshot.persona for snapshot in snapshots(workspace)})
    if not named:
        return known[0] if len(known) == 1 else None
    name = as_name(named)
    if known and name not in known and all(each.persona != name for each in preferences(workspace, every=True)):
        raise NotFound(f"There is no persona named {named!r}. There are: {', '.join(known)}.")
    return name


def day_of(when: date | str | None, workspace: Workspace) -> date:
    try:
        return parse_date(str(when)) if when else workspace.today()
    except ValueError as error:
        raise KnowledgeError(f"{error}. Write it as YYYY-MM-DD.") from None


def set_identity(workspace: Workspace, persona: str, day: date, changes: Mapping[str, object]) -> Plan[Identity]:
    from knowledge_lake.store import documents
    from knowledge_lake.store.yaml_writer import dump, edit

    name = as_name(persona)
    if not is_name(name):
        raise KnowledgeError(f"{persona!r} cannot name a persona. Use letters, digits, hyphens and underscores.")

    def plan(catalog: Catalog) -> tuple[Identity, Change]:
        refuse_unreadable(catalog, "identity")
        old = as_of(snapshots(workspace), day).get(name)
        same_day = old if old and old.as_of == day else None
        fields = documents.drafted("identity", {**(old.carried() if old else {}), **changes})
        identity = Identity.of(fields, same_day.path if same_day else f"lake/identity/{name}/{day}.yaml")
        if old and old.carried() == identity.carried() and identity.note in (None, old.note):
            return old, NO_CHANGE
        data = workspace.store.read(catalog.commit, identity.path)
        if data and same_day and same_day.carried():
            new = edit(data, {field: fields[field] for field in changes})
        else:
            new = dump(fields)
        return identity, Change(f"Describe {name} as of {day}", {identity.path: new}, f"identity-{name}-{day}")

    return plan
