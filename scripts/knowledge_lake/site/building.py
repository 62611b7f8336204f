"""Building a store's site: a folder of HTML, through MkDocs or Zensical."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

import yaml
from markupsafe import escape

from knowledge_lake.errors import KnowledgeError, needs_extra
from knowledge_lake.files import locked
from knowledge_lake.site import folder, search
from knowledge_lake.site.contents import gather, read_guide
from knowledge_lake.site.exports import exports
from knowledge_lake.site.guide import FOLDER, SOURCE, Guide, dead_links
from knowledge_lake.site.model import Contents
from knowledge_lake.site.pages import MARK, Pages
from knowledge_lake.site.public import public_store
from knowledge_lake.workspace.workspace import Workspace

Builder = Literal["mkdocs", "zensical"]
_THEME = Path(__file__).with_name("theme")


class Site(NamedTuple):
    out: Path
    public: bool
    facts: int  # Those that are served.
    topics: int
    bytes: int
    warnings: Sequence[str]  # What was left out, and why.


def site(workspace: Workspace, out: Path | None = None, *, public: bool = False, builder: Builder = "mkdocs") -> Site:
    _require(builder)
    source = workspace.alone()
    out = (out or source.store.root / "build" / ("public-site" if public else "site")).expanduser().resolve()
    folder.claim(out)
    if not public:
        folder.refuse_public(out)
    with TemporaryDirectory(prefix="knowledge-site-") as name:
        if public:
            shown = public_store(source, Path(name, "store"))
            contents, warnings = gather(shown, private=False)
            shown.index.close()
        else:
            contents, warnings = gather(source, private=True)
        guide = read_guide(source, pages=not public or "pages" in source.settings["site"]["public_parts"])
        built = _build(contents, guide, Path(name, "project"), builder)
        with locked(source.local_dir / "site.lock"):
            size = folder.install(built, out)
    served = [fact for fact in contents.facts if fact.status == "active"]
    warnings += guide.warnings + dead_links(guide, {fact.id for fact in contents.facts})
    return Site(out, public, len(served), len({fact.topic for fact in served}), size, warnings)


def _require(builder: Builder) -> None:
    with needs_extra("site"):
        import_module("pagefind")
        if builder == "mkdocs":
            import_module("material")
            import_module("mkdocs")
    if not find_spec(builder):
        raise KnowledgeError(f"Zensical is not installed. Run: {sys.executable} -m pip install zensical")


def _build(contents: Contents, guide: Guide, scratch: Path, builder: Builder) -> Path:
    """Build strictly in the empty folder `scratch`, and give the folder that has the site."""
    title, url = guide.texts.get("site_name", contents.name), guide.texts.get("site_url")
    pages = Pages(contents, title)
    shutil.copytree(_THEME / "overrides", scratch / "overrides")
    shutil.copytree(_THEME / "assets", scratch / "docs/assets")
    _write(scratch / "docs", {**guide.files, **pages.files})
    config: dict[str, Any] = yaml.safe_load((_THEME / "mkdocs.yml").read_bytes())
    config |= {name: str(escape(text)) for name, text in {**guide.texts, "site_name": title}.items()}
    config["nav"] = [*pages.nav, *guide.nav]
    (scratch / "mkdocs.yml").write_bytes(yaml.safe_dump(config, allow_unicode=True, sort_keys=False).encode())
    with ThreadPoolExecutor() as pool:
        building = pool.submit(_run, builder, scratch)
        withheld = pages.withheld()
        exported = exports(contents, pages.topics, title, f"{url.rstrip('/')}/" if url else "")
        search.add(search.facts(pages.fact_pages), scratch / "results", "fact")
        building.result()
    out = scratch / "out"
    for page in ((out / path).with_suffix(".html") for path in pages.files if path.endswith(".md")):
        page.write_bytes(MARK.sub(lambda mark: withheld[int(mark[1])], page.read_bytes().decode()).encode())
    prose = [path for path in guide.files if path.endswith(".md")] + pages.searched
    built = (re.sub(r"(/README)?\.md$", lambda end: "/index.html" if end[1] else ".html", path) for path in prose)
    search.add(search.sections(out, sorted({*built})), scratch / "results", "page")
    search.index(scratch / "results", out / "search")
    _write(out, exported)
    return out


def _write(folder: Path, files: Mapping[str, str | bytes]) -> None:
    for path, content in files.items():
        file = folder / path
        if ".." in file.relative_to(folder).parts:  # Git's own commands make no such path, but a tree can hold one.
            raise KnowledgeError(f"{path!r} leads out of its folder. Remove it from the main branch.")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)


def _run(builder: Builder, project: Path) -> None:
    done = subprocess.run(
        [sys.executable, "-P", "-m", builder, "build", "--strict"],
        cwd=project,
        env=os.environ | {"NO_MKDOCS_2_WARNING": "1", "NO_COLOR": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        said = re.sub(r"\x1b\[[\d;]*m", "", done.stdout).replace(FOLDER, SOURCE)
        said = re.sub(r"(?m)^Build started\n|^Traceback .*\n(?: .*\n)*", "", said)  # Zensical ends with one.
        problems = [f"- {line}" for line in re.findall(r"^(?:WARNING|ERROR) +- +(.*)", said, re.MULTILINE)]
        lines = problems or said.splitlines()[-40:]
        raise KnowledgeError("\n".join(["The site was not built. Mend this and commit:", *lines]))
