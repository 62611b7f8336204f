"""What operations on facts need of an open store. The workspace, which serves facts and so sits above them, has it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.store.index import Index
from knowledge_lake.store.repository import Store

if TYPE_CHECKING:
    from knowledge_lake.search.index import TextIndex
    from knowledge_lake.store.changes import Change, Written

T = TypeVar("T")
# Works out a result and the change behind it. It may be run again, so it changes nothing itself.
Plan = Callable[[Catalog], tuple[T, "Change"]]


class OpenStore(Protocol):
    store: Store
    index: Index
    index_dir: Path
    past_commit: str | None

    @property
    def stack(self) -> Sequence["OpenStore"]: ...

    def read(self, work: Callable[[Catalog], T]) -> T: ...

    def text(self) -> "TextIndex": ...


class Write(Protocol):
    """Commits a plan's change, or proposes it, and returns the plan's result."""

    def __call__(self, plan: Plan[T], /) -> tuple[T, "Written"]: ...
