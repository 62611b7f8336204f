"""The routes that read facts and bundles. None of them changes the store."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query
from starlette.responses import JSONResponse, Response

from knowledge_lake.knowledge import Knowledge
from knowledge_lake.text import plain
from knowledge_lake.web.parameters import refuse_unknown

Limit = Annotated[int, Query(ge=1, le=1000)]
Text = str | None
Facts = list[dict[str, Any]]


def routes(store: Knowledge) -> APIRouter:
    router = APIRouter(tags=["store"], dependencies=[Depends(refuse_unknown)])

    async def place(scope: Text = None, repo: Text = None, path: Text = None) -> dict[str, Any]:
        # The server's own folder means nothing to a client.
        if path and (path.startswith("/") or ".." in path.split("/")):
            raise HTTPException(400, "Give `path` from the top of the repository, such as web/src/app.ts.")
        return {"scope": scope, "repo": repo, "path": path and f"{store.workspace.store.top}/{path}"}

    @router.get("/facts", response_model=Facts)
    def facts(where: Annotated[Any, Depends(place)], topic: Text = None, pinned: bool | None = None) -> Response:
        """Every fact that is served. With `path`, those that apply to that file or within that folder."""
        return JSONResponse(plain([fact for fact in store.facts.list(topic, **where) if pinned in (None, fact.pinned)]))

    @router.get("/facts/{id}", response_model=dict[str, Any])
    def fact(id: str) -> Response:
        """One fact, with its status if it is no longer served."""
        return JSONResponse(plain(store.facts.get(id)))

    @router.get("/topics", response_model=Facts)
    def topics(scope: Text = None, repo: Text = None) -> Response:
        """Topics with their number of facts."""
        return JSONResponse(plain(store.facts.topics(scope=scope, repo=repo)))

    @router.get("/search", response_model=Facts)
    def search(where: Annotated[Any, Depends(place)], q: str, limit: Limit = 10, topic: Text = None) -> Response:
        """The facts that best match `q`."""
        return JSONResponse(plain(store.facts.search(q, limit=limit, topic=topic, **where)))

    @router.get("/recall", response_model=Facts)
    def recall(where: Annotated[Any, Depends(place)], q: str, limit: Limit = 5) -> Response:
        """The facts that bear on a prompt; none unless some do."""
        return JSONResponse(plain(store.facts.recall(q, limit=limit, **where)))

    @router.get("/bundles")
    def bundles() -> list[str]:
        """The names of the bundles."""
        return store.bundle_names()

    @router.get("/bundles/{name}", response_model=dict[str, Any])
    def bundle(
        name: str,
        where: Annotated[Any, Depends(place)],
        q: Text = None,
        budget: Annotated[int | None, Query(ge=1)] = None,
        persona: Text = None,
        channel: Text = None,
        template: Text = None,
        item: Text = None,
        explain: bool = False,
        format: Literal["json", "text"] = "json",
    ) -> Response:
        """A bundle rendered for the task `q`, within `budget` tokens."""
        post: Any = {"persona": persona, "channel": channel, "template": template, "item": item}
        rendered = store.bundle(name, query=q, budget=budget, explain=explain, **post, **where)
        if format == "text":
            return Response(rendered.text, media_type="text/markdown")
        return JSONResponse(plain(rendered))

    return router
