"""Writing the meaning file."""

import math
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from knowledge_lake import database
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.files import locked
from knowledge_lake.search import lexicon, meaning, model
from knowledge_lake.search.postings import Postings
from knowledge_lake.search.vectors import embedded, save

Progress = Callable[[int, int], None]

_STEP = 256  # texts that are saved together
_STEP_OF_WORDS = 4096  # After each search for near words, BLAS's idle threads keep the model from a core for a while.


def learn(postings: Postings, path: Path, progress: Progress) -> None:
    """Add what the file at `path` lacks, starting it afresh if it is damaged. A second learner waits its turn."""
    try:
        with locked(Path(f"{path}.lock"), wait=math.inf):
            try:
                _extend(postings, path, progress)
            except database.ERRORS as error:
                if path.exists() and not database.is_damage(error):
                    raise
                _start(path, progress)
                _extend(postings, path, progress)
    except (OSError, sqlite3.OperationalError) as error:
        raise KnowledgeError(f"Cannot write {path} ({error}). Check its permissions and the free space.") from error


def _start(path: Path, progress: Progress) -> None:
    draft = Path(f"{path}.new")
    database.remove(draft)
    with closing(database.connect(draft)) as db:
        lexicon.copy_into(db, progress)
        db.execute("UPDATE about SET identity = ?", [f"{model.fingerprint()} {os.urandom(8).hex()}"])
        db.execute("PRAGMA journal_mode = WAL")
    database.remove(path)
    draft.replace(path)


def _extend(postings: Postings, path: Path, progress: Progress) -> None:
    with closing(meaning.connect(path, timeout=30)) as db:
        learned = meaning.Meaning(db)
        if not learned.fits_model():
            raise sqlite3.DatabaseError("made by another model")
        keys, digest = learned.lacks(postings)
        lacking, added = list(dict.fromkeys(keys)), 0
        for start in range(0, len(lacking), _STEP):
            progress(start, len(lacking))
            vectors = embedded(postings.texts(lacking[start : start + _STEP]))
            with db:
                db.execute("BEGIN IMMEDIATE")
                if start % _STEP_OF_WORDS == 0:
                    lexicon.add_own(db, postings.texts(lacking[start : start + _STEP_OF_WORDS]).values())
                save(db, vectors)
            added += len(vectors)
        if added == len(lacking):  # Entries may be removed while this runs.
            learned.note_covered(digest)
        progress(len(lacking), len(lacking))
