import pytest

from hctx_core.figures import readable_size


@pytest.mark.parametrize(
    ("size", "written"),
    [(0, "0 B"), (999, "999 B"), (1000, "1.0 KB"), (25_540, "25.5 KB"), (10**6, "1.0 MB")],
)
def test_a_size_is_written_in_decimal_units(size, written):
    assert readable_size(size) == written
