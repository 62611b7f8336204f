"""The application behind `knowledge serve`."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response

from knowledge_lake.bundles.model import BadOption
from knowledge_lake.errors import KnowledgeError, NotFound
from knowledge_lake.events import BadEvent, Events
from knowledge_lake.knowledge import Knowledge
from knowledge_lake.web import event_routes, store_routes, webhooks
from knowledge_lake.web.guard import MAX_BODY, Guard

_PUBLIC = {"/health": 0, "/webhooks/github": 25 << 20, "/webhooks/slack": MAX_BODY, "/webhooks/pagerduty": MAX_BODY}
_STATUSES = {NotFound: 404, BadEvent: 400, BadOption: 400, ClientDisconnect: 400}


def create_app(
    events: Events, store: Knowledge | None = None, *, token: str | None = None, secrets: Mapping[str, str] = {}
) -> FastAPI:
    """`secrets` maps `github`, `slack` or `pagerduty` to its signing secret. A `store` adds facts and bundles."""
    # The interactive pages would load scripts from another site.
    app = FastAPI(title="Knowledge Lake", version=version("knowledge-lake"), docs_url=None, redoc_url=None)

    @app.get("/health", tags=["events"])
    def health() -> JSONResponse:
        """200 while the journal can be read, 503 otherwise. It needs no token, so it tells nothing else."""
        try:
            events.count()
        except KnowledgeError:
            return JSONResponse({"status": "unavailable"}, 503)
        return JSONResponse({"status": "ok"})

    app.include_router(event_routes.routes(events))
    app.include_router(webhooks.routes(events, secrets))
    if store:
        store.workspace.personal = store.workspace.personal and bool(token)
        store.events = events  # Bundles show the journal that is being served.
        app.include_router(store_routes.routes(store))
    app.add_middleware(Guard, token=token, public=_PUBLIC)
    for kind in (KnowledgeError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _refusal)
    if token:
        _describe_token(app.openapi())
    return app


async def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = BadEvent(" ".join(f"{each['loc'][-1]}: {each['msg']}." for each in error.errors()))
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 503)
    return JSONResponse({"detail": str(error).encode(errors="replace").decode()}, status)


def _describe_token(description: dict[str, Any]) -> None:
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    description["security"] = [{"token": []}]
    description["paths"]["/health"]["get"]["security"] = []
    description["paths"]["/webhooks/{sender}"]["post"]["security"] = []
