"""The files that programs read: each bundle's Markdown, each topic's facts, llms.txt, and all facts as JSON."""

import json
from collections.abc import Sequence
from urllib.parse import quote

from knowledge_lake.site.model import Contents
from knowledge_lake.site.topic_pages import TopicPages
from knowledge_lake.text import counted, one_line


def exports(contents: Contents, topics: Sequence[TopicPages], title: str, site_url: str) -> dict[str, str]:
    """By path in the site. Links are relative unless there is a `site_url`."""
    served = [topic for topic in topics if topic.facts]
    records = [fact.fields() | {"status": fact.status, "stale": fact.stale} for fact in contents.facts]
    files = {"facts.json": json.dumps(records, ensure_ascii=False) + "\n"}
    files |= {f"bundles/{bundle.name}.md": bundle.text for bundle in contents.bundles}
    for topic in served:
        files[f"topics/{topic.name}/facts.txt"] = "".join(f"- {fact.line()}\n" for fact in topic.facts)

    def link(name: str, path: str, note: str) -> str:
        return f"- [{name}]({site_url}{quote(path)}): {note}"

    lines = [
        f"# {one_line(title)}",
        "",
        f"> Reviewed facts as of {contents.now.date()}, and the bundles that agents get.",
    ]
    lines += ["", "## Bundles", ""]
    lines += [link(it.name, f"bundles/{it.name}.md", f"about {counted(it.tokens, 'token')}") for it in contents.bundles]
    lines += ["", "## Topics", ""]
    lines += [link(it.name, f"topics/{it.name}/facts.txt", counted(len(it.facts), "fact")) for it in served]
    lines += ["", "## Optional", "", link("facts.json", "facts.json", "every field; only `active` facts are served")]
    return files | {"llms.txt": "\n".join(lines) + "\n"}
