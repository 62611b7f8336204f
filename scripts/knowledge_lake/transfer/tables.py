"""CSV and TSV, as spreadsheets save them."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from knowledge_lake.errors import Problem
from knowledge_lake.text.dates import NUMERIC, in_one_order
from knowledge_lake.text.typed import as_field
from knowledge_lake.transfer.records import ALIASES, Record

SEPARATORS = ",;\t|"
_BODY = {"body", *ALIASES["body"]}
_DATES = {"learned_at", "last_verified_at", "valid_from", "valid_until", "valid_to", "invalidated_at"}
_DATES |= {*ALIASES["learned_at"], *ALIASES["valid_until"]}
_TITLE_LINES = 20
_LONGEST_HEADER = 100_000


def read_table(path: str, text: str) -> Iterator[Record | Problem]:
    columns: dict[str, set[str]] = defaultdict(set)
    for found in _rows(path, text) if NUMERIC.search(text) else ():
        if isinstance(found, Record):
            for name in _DATES & found.fields.keys():
                columns[name].add(found.fields[name])
    days = {(name, cell): day for name, cells in columns.items() for cell, day in in_one_order(cells).items()}
    for found in _rows(path, text):
        if days and isinstance(found, Record):
            found = found._replace(fields={name: days.get((name, cell), cell) for name, cell in found.fields.items()})
        yield found


def _rows(path: str, text: str) -> Iterator[Record | Problem]:
    header = _find_header(text)
    if header is None:
        yield Problem(path, 1, "no column holds the facts' text", "Add a header row with a column named body.")
        return
    skipped, separator = header
    lines = islice(_lines(text), skipped, None)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        names = [as_field(name) for name in next(rows)]
        if twice := next((name for name, times in Counter(names).items() if name and times > 1), None):
            yield Problem(path, line, f"two columns are named {twice}", "Rename one.")
            return
        line += 1
        for row in rows:
            yield from _record(path, line, names, [cell.strip() for cell in row])
            line = skipped + rows.line_num + 1
    except csv.Error as error:
        yield Problem(path, line, f"this is not valid CSV ({error})", "Close each quote, and double any inside a cell.")


def _lines(text: str) -> Iterator[str]:
    """One at a time: StringIO would copy the whole text at four bytes a character."""
    return (line[0] for line in re.finditer(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+", text))


def _find_header(text: str) -> tuple[int, str] | None:
    """How many lines come before the first row with a column for the facts' text, and the separator that splits it."""
    alone = None  # A line that only says "Fact" may be a title, so a later row of several columns wins.
    for number, line in enumerate(islice(_lines(text), _TITLE_LINES)):
        widths = {}
        for separator in SEPARATORS if len(line) <= _LONGEST_HEADER else "":
            cells = [as_field(cell.strip('" \r\n')) for cell in line.split(separator)]
            if _BODY.intersection(cells):
                widths[separator] = len(cells)
        if widths:
            separator = max(widths, key=widths.__getitem__)
            if widths[separator] > 1:
                return number, separator
            alone = alone or (number, separator)
    return alone


def _record(path: str, line: int, names: list[str], cells: list[str]) -> Iterator[Record | Problem]:
    if any(cells[len(names) :]):
        yield Problem(path, line, "this row has more cells than the header", "Quote any cell that holds the separator.")
    elif any(cell.strip("`") for cell in cells) and list(map(as_field, cells)) != names:
        fields = {
            name or f"column_{place}": cell for place, (name, cell) in enumerate(zip(names, cells, strict=False), 1)
        }
        yield Record(path, line, fields, reviewed=False)
