import pytest

from knowledge_lake.errors import Invalid
from tests.support import write


def days(store, folder, *cells):
    write(folder, {"a.csv": "body,date\n" + "".join(f"Shard {at} is cold.,{cell}\n" for at, cell in enumerate(cells))})
    return [str(fact.learned_at) for fact in store.transfer.import_(folder / "a.csv", dry_run=True).facts]


def test_one_row_settles_the_order_of_a_date_column(store, tmp_path):
    assert days(store, tmp_path, "03/04/2026", "25.4.2026 9:30") == ["2026-04-03", "2026-04-25"]
    assert days(store, tmp_path, "3/4/2026", "4/25/2026", "2026-01-02") == ["2026-03-04", "2026-04-25", "2026-01-02"]


@pytest.mark.parametrize("others", [["05/04/2026"], ["25/04/2026", "04/25/2026"]])
def test_a_column_that_no_row_settles_or_whose_rows_disagree_is_ambiguous(store, tmp_path, others):
    with pytest.raises(Invalid, match="03/04/2026 is ambiguous"):
        days(store, tmp_path, "03/04/2026", *others)
