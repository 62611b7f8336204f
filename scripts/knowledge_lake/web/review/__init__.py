"""The review page, and the few routes behind it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.review.cards import Card
from knowledge_lake.review.model import Proposal
from knowledge_lake.review.report.findings import COMPARED, Finding
from knowledge_lake.review.session import ReviewSession, Step
from knowledge_lake.text import one_line, plain
from knowledge_lake.web.guard import Guard

_FILES = {"/": "index.html", "/page.css": "page.css", "/page.js": "page.js", "/view.js": "view.js"}
_POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'"


class _PostedStep(BaseModel):
    id: str
    commit: str
    reason: str | None = None
    edits: dict[str, dict[str, Any] | None] | None = None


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
        return FileResponse(Path(__file__).with_name(_FILES[request.scope["path"]]), headers=headers)

    for path in _FILES:
        app.get(path)(file)

    @app.get("/cards")
    def cards() -> object:
        found, later, warning = session.cards()
        about = {"store": session.name, "grace": session.grace, "later": later, "warning": warning}
        return about | {"cards": list(map(_card, found))}

    @app.get("/reports/{commit}")
    def report(commit: str) -> object:
        found = session.report(commit)
        problems = [*map(str, found.problems), *(f"{path} is not a knowledge file." for path in found.proposal.outside)]
        findings = list(map(_finding, found.findings[:COMPARED]))
        unseen = len(found.findings) - len(findings)
        return {
            "findings": findings,
            "more": unseen,
            "problems": problems,
            "diffs": found.diffs,
            "bundles": found.bundles,
        }

    @app.post("/decisions")
    def decide(steps: list[_PostedStep]) -> int:
        return session.decide([Step(**step.model_dump()) for step in steps])

    @app.get("/decisions")
    def outcomes() -> object:
        return plain(session.outcomes)

    @app.delete("/decisions/{number}")
    def undo(number: int) -> None:
        session.undo(number)

    return app


def _card(card: Card) -> dict[str, object]:
    return {"proposals": list(map(_wording, card.proposals)), "flag": card.flag}


def _wording(proposal: Proposal) -> dict[str, object]:
    text = proposal.facts[0].body if len(proposal.facts) == len(proposal.files) == 1 else proposal.title
    about = {name: plain(getattr(proposal, name)) for name in ("id", "commit", "author", "created_at", "where")}
    return about | {"text": one_line(text, 400)}


def _finding(finding: Finding) -> object:
    details = list(finding.details())
    return plain({"fact": finding.fact, "action": finding.action, "nearest": finding.nearest, "details": details})
