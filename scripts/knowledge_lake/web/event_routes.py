"""The routes for events."""

import json
from typing import Annotated, Any, get_type_hints

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, Field, create_model
from starlette.concurrency import run_in_threadpool
from starlette.responses import JSONResponse

from knowledge_lake.events import BadEvent, Event, Events
from knowledge_lake.events.drafts import TYPE
from knowledge_lake.events.engine import MAX_LIMIT
from knowledge_lake.text import plain
from knowledge_lake.web.parameters import refuse_unknown


async def _filters(
    type: Annotated[list[str], Query(default_factory=list, description="Only these; `github` covers `github.push`.")],
    since: Annotated[str | None, Query(description="An age such as `15m`, or an ISO 8601 time.")] = None,
    until: Annotated[str | None, Query(description="As `since`.")] = None,
) -> dict[str, Any]:
    return {"types": type or None, "since": since, "until": until}


Filters = Annotated[dict[str, Any], Depends(_filters)]
Limit = Annotated[int, Query(ge=0, le=MAX_LIMIT)]
Question = Annotated[str, Query(description='The question. A phrase such as "in the last hour" narrows the result.')]


# These three only describe the API: `Events` does the checking, so that all interfaces refuse alike.
class NewEvent(BaseModel):
    type: str = Field(pattern=f"^{TYPE}$")
    data: dict[str, Any] | str = {}
    relevance: float = 1
    at: str | float | None = Field(None, description="When it happened, if not now.")
    key: str | None = Field(None, description="Events with one key form a thread, whose latest state stands.")
    state: str | None = Field(None, description="`open` or `resolved`.")
    severity: str | None = Field(None, description="`info`, `warning`, `error` or `critical`.")


_FIELDS: dict[str, Any] = get_type_hints(Event)
EventReply: Any = create_model("EventReply", **_FIELDS)


class ContextReply(BaseModel):
    summary: str = Field(description="The events as text for a prompt.")
    matched: bool = Field(description="False if no event matches, and these are the open, severe and latest.")
    events: list[EventReply]


def routes(events: Events) -> APIRouter:
    router = APIRouter(tags=["events"], dependencies=[Depends(refuse_unknown)])
    one = NewEvent.model_json_schema()
    body = {
        "required": True,
        "content": {"application/json": {"schema": {"oneOf": [one, {"type": "array", "items": one}]}}},
    }

    @router.post("/ingest", response_model=EventReply | list[EventReply], openapi_extra={"requestBody": body})
    async def ingest(request: Request) -> JSONResponse:
        """Store one event or a list of them. If one in a list is bad, none is stored."""
        return await run_in_threadpool(_ingest, events, await request.body())

    @router.get("/context", response_model=ContextReply)
    def context(only: Filters, q: Question = "", limit: Limit = 5) -> JSONResponse:
        """The events that bear on a question, and their summary."""
        return JSONResponse(events.query(q, limit, **only).as_json())

    @router.get("/recent", response_model=list[EventReply])
    def recent(only: Filters, limit: Limit = 20) -> JSONResponse:
        """The latest events, latest first."""
        return JSONResponse(plain(events.recent(limit, **only)))

    @router.get("/count")
    def count(only: Filters) -> dict[str, int]:
        """How many events are stored, as `count`."""
        return {"count": events.count(**only)}

    @router.delete("/events")
    def clear(only: Filters) -> dict[str, int]:
        """Delete events, all of them unless a filter is given. `deleted` says how many."""
        return {"deleted": events.clear(**only)}

    return router


def _ingest(events: Events, body: bytes) -> JSONResponse:
    try:
        sent = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise BadEvent(f"The body is not JSON ({error}). Send one event as an object, or several as a list.") from None
    if not isinstance(sent, list):
        return JSONResponse(plain(events.ingest_many([sent])[0]))
    try:
        return JSONResponse(plain(events.ingest_many(sent)))
    except BadEvent as error:
        raise BadEvent(f"Nothing was stored because of item {error.position}. {error}") from None
