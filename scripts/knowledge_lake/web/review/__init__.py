"""The review page, and the few routes behind it."""

import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from math import ceil
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, Request
from fastapi.responses import FileResponse, JSONResponse

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.review import cards
from knowledge_lake.review.held import Decision
from knowledge_lake.review.model import Edits, Proposal, digest
from knowledge_lake.review.report.findings import Report
from knowledge_lake.review.session import ReviewSession, Step
from knowledge_lake.review.stale import UPKEEP, Care
from knowledge_lake.text import counted, one_line, plain
from knowledge_lake.web.guard import Guard

_HERE = Path(__file__).parent
_FILES = {"/": "index.html", "/page.css": "page.css"} | {f"/{file.name}": file.name for file in _HERE.glob("*.js")}
_POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'"
_UPKEEP_ROWS = 300  # The next ones come when these are dealt with.
_Text = Annotated[str, Body()]


def create_app(session: ReviewSession, token: str) -> FastAPI:
    """The page's files are public and hold nothing; it reads `token` from its address and sends it with each call."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        session.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.add_middleware(Guard, token=token, public=dict.fromkeys(_FILES, 0))

    @app.exception_handler(KnowledgeError)
    def refuse(_: Request, error: KnowledgeError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 409)

    def file(request: Request) -> FileResponse:
        headers = {"Content-Security-Policy": _POLICY, "Referrer-Policy": "no-referrer"}
        return FileResponse(_HERE / _FILES[request.scope["path"]], headers=headers)

    for path in _FILES:
        app.get(path)(file)
    _add_reading(app, session)
    _add_deciding(app, session)
    return app


def _add_reading(app: FastAPI, session: ReviewSession) -> None:
    @app.get("/cards")
    def listed(known: str = "") -> object:
        """The cards are left out while `known` is their version."""
        session.follow_queued()
        warning, decisions = session.warning, list(session.decisions.all)  # First, so that the rest is no older.
        pending = session.pending()
        held = [number for number, each in enumerate(decisions) if each.under_way]
        version = digest(str([session.trunk(), held, [(each.commit, each.id) for each in pending]]))
        about = {"store": session.name, "warning": warning, "version": version, "decisions": _decisions(decisions)}
        return about if version == known else about | {"proposals": _proposals(session, pending)}

    @app.post("/rows")
    def rows(id: _Text, commit: _Text) -> JSONResponse:
        if id == UPKEEP:
            facts = session.upkeep.facts(session.pending())[:_UPKEEP_ROWS]
            return JSONResponse({"rows": [cards.upkeep_row(fact)._asdict() for fact in facts], "problems": []})
        report = session.report(id, commit)
        found = [row._asdict() for row in cards.rows(report.findings)]
        changes = {"diffs": report.diffs, "bundles": report.bundles}
        return JSONResponse({"rows": found, "problems": _problems(report)} | changes)

    @app.post("/comparisons")
    def compare(id: _Text, commit: _Text, edits: Annotated[Edits, Body()], facts: list[str]) -> JSONResponse:
        return JSONResponse(plain(session.compare(id, commit, edits, facts)))

    app.get("/unfinished")(session.unfinished)

    @app.put("/unfinished")
    def keep(work: dict[str, dict[str, Any]]) -> None:
        session.keep_unfinished(work)


def _add_deciding(app: FastAPI, session: ReviewSession) -> None:
    @app.post("/decisions")
    def decide(steps: Annotated[list[Step], Body(min_length=1)]) -> object:
        session.decide(steps)
        return _decisions(session.decisions.all)

    @app.post("/upkeep")
    def care_for(care: Annotated[Care, Body()]) -> object:
        session.care_for(care)
        return _decisions(session.decisions.all)

    @app.delete("/decisions/{number}")
    async def undo(number: int) -> object:
        session.undo(number)
        return _decisions(session.decisions.all)


def _decisions(decisions: Sequence[Decision]) -> list[dict[str, object]]:
    told = ("ids", "verb", "state", "message", "made")
    now = time.monotonic()
    return [{name: getattr(each, name) for name in told} | {"left": max(ceil(each.due - now), 0)} for each in decisions]


def _proposals(session: ReviewSession, pending: Sequence[Proposal]) -> list[dict[str, object]]:
    twins, found = cards.twins(pending), []
    for each in pending:
        text = each.facts[0].body if len(each.facts) == len(each.files) == 1 else each.title
        about = {name: plain(getattr(each, name)) for name in ("id", "commit", "author", "created_at", "where")}
        found.append(about | {"text": one_line(text, 2000), "twin": twins.get(each.id), "size": len(each.facts)})
    if facts := session.upkeep.facts(pending):
        found.append({"id": UPKEEP, "commit": "", "text": "Stale and drifted facts", "size": len(facts)})
    return found


def _problems(report: Report) -> list[str]:
    proposal = report.proposal
    problems = [*map(str, report.problems), *(f"{path} is not a knowledge file." for path in proposal.outside)]
    if unshown := report.unshown():
        mend = f"Read them with git, then run: knowledge approve {proposal.id}"
        problems.append(f"The changes to {counted(unshown, 'more file')} are not shown here. {mend}")
    return problems
