"""Refusing query parameters that a route would pass over in silence."""

from fastapi import HTTPException, Request


async def refuse_unknown(request: Request) -> None:
    """A mistyped `type` must not delete every event, nor a mistyped `persona` give a bundle without its blocks."""
    operation = request.app.openapi()["paths"][request.scope["route"].path][request.method.lower()]
    known = {each["name"]: each["schema"] for each in operation.get("parameters", ()) if each["in"] == "query"}
    for name in request.query_params:
        if name not in known:
            raise HTTPException(400, f"There is no parameter {name[:40]!r}. There are: {', '.join(known) or 'none'}.")
        if len(request.query_params.getlist(name)) > 1 and known[name].get("type") != "array":
            raise HTTPException(400, f"The parameter {name} is given twice. Give it once.")
