import pytest

from hctx_core.figures import counted, readable_size


@pytest.mark.parametrize(
    ("size", "written"),
    [(0, "0 B"), (999, "999 B"), (1000, "1.0 KB"), (25_540, "25.5 KB"), (10**6, "1.0 MB")],
)
def test_a_size_is_written_in_decimal_units(size, written):
    assert readable_size(size) == written


def test_only_a_count_of_one_takes_the_singular():
    assert [counted(count, "fold") for count in (0, 1, 1001)] == ["0 folds", "1 fold", "1,001 folds"]
