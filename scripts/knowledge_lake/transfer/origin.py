"""Where an import comes from: which repository its paths are about, and who may see its text."""

import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from knowledge_lake import config
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.facts.checks.repos import Repos, is_same
from knowledge_lake.store.checkouts import top_of
from knowledge_lake.store.git import Git
from knowledge_lake.store.locate import follow
from knowledge_lake.store.repository import Store
from knowledge_lake.store.trunk import Settings
from knowledge_lake.transfer import finding
from knowledge_lake.transfer.records import Record, digest

_PERSONAL_FILE = re.compile(r"(?i)(\.local\.md|/memory/user[_-][^/]*\.md)$")


class Origin:
    def __init__(self, source: Path, store: Store, settings: Settings) -> None:
        self.top, self._store = finding.top_for(source), store
        self._is_checkout = top_of(self.top) is not None
        self._is_own = self._is_checkout and is_same(self.top, store.top)
        self._repo = self._name(settings) if self._is_checkout and not self._is_own else None
        self._into_personal = config.registry().personal == str(store.root)
        self._is_home = self.top == Path.home().resolve()

    def is_private(self, record: Record) -> bool:
        """Whether it is a note about the user, and this is not their own store."""
        for_every_project = self._is_home and record.path.startswith((".claude/", ".codex/", ".gemini/"))
        is_about_user = not record.reviewed and str(record.fields.get("type")).lower() == "user"
        is_personal = is_about_user or _PERSONAL_FILE.search(f"/{record.path}") or (record.name and for_every_project)
        return bool(is_personal) and not self._into_personal

    def placed(self, record: Record) -> Record:
        """A passage that says which repository or folder its file is in."""
        if not record.name or self._is_own:
            return record
        if self._repo:
            return record._replace(fields={**record.fields, "repo": self._repo})
        extra = {**record.fields["extra"], "folder": digest(str(self.top))}  # Tells two files of one name apart.
        return record._replace(fields={**record.fields, "extra": extra})

    def is_shared(self, records: list[Record]) -> bool:
        """Whether git tracks all this where the store or its pointer is, so that the team has it already."""
        paths = {(bool(record.name), record.path) for record in records}
        files = ((self.top / path if from_top else Path(path)).resolve() for from_top, path in paths)
        return (self._is_own or self._points_here()) and finding.tracked(self.top).issuperset(files)

    def is_there(self, path: str) -> bool:
        """Whether an instruction file is more than a link, or a line that includes another."""
        file = self.top / path
        return file.is_file() and not file.is_symlink() and file.stat().st_size > 40

    def has_folder(self, path: str) -> bool:
        """Whether the folder of a file is still there. Moving one can leave ignored files behind."""
        folder = (self.top / path).parent
        return folder.is_dir() and (not self._is_checkout or folder in self._tracked_folders)

    @cached_property
    def _tracked_folders(self) -> set[Path]:
        folders = {file.parent for file in finding.tracked(self.top)}
        return folders.union(*(folder.parents for folder in folders))

    def _points_here(self) -> bool:
        with suppress(KnowledgeError):
            return self._is_checkout and follow(self.top) == self._store.root
        return False

    def _name(self, settings: Settings) -> str:
        """As the settings list it, or else as its remote or folder is called."""
        listed = Repos(self._store, settings).listed
        url = Git(self.top).url_of("origin") or self.top.name
        own_name = re.split("[/:]", url.rstrip("/"))[-1].removesuffix(".git")
        return next((name for name, place in listed.items() if is_same(self.top, place.where)), own_name)
