"""The shape of the source. `make lint` checks the order of its packages."""

from collections import Counter
from graphlib import TopologicalSorter

import grimp

from tests.support import PROJECT


def test_no_module_is_in_an_import_cycle():
    """Imports inside functions, and those for types alone, count too."""
    graph = grimp.build_graph("knowledge_lake", "poster", cache_dir=None)
    order = TopologicalSorter({module: graph.find_modules_directly_imported_by(module) for module in graph.modules})
    assert len([*order.static_order()]) == len(graph.modules)


def test_no_package_holds_more_than_a_sixth_of_the_source():
    source, lines = PROJECT / "scripts/knowledge_lake", Counter()
    for file in source.rglob("*.py"):
        lines[file.relative_to(source).parts[0]] += len(file.read_text().splitlines())
    assert [name for name, count in lines.items() if count > lines.total() / 6] == []
