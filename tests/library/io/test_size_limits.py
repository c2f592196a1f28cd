"""`read_table` reads large text files in bounded memory, and raises beyond its size limits."""

import pytest

from coarsened.io import FileWarning, read_table
from tests.helpers.io_files import capture_file_error, read_content
from tests.helpers.memory import trace_memory

# Every test that expects no warning also checks that none is raised.
pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.slow
def test_read_table_reads_long_file():
    with pytest.warns(FileWarning, match="row 100002 "):
        frame = read_content("id,cost\n" + "a,1.5\nb,2\n" * 50_000 + "Total,175000\n")
    assert frame["cost"].sum() == 175_000


@pytest.mark.slow
def test_read_table_memory_is_bounded_with_one_wide_row():
    with trace_memory() as memory:
        read_content("Title" + "," * 20_000 + "\nid,cost\n" + "a,1.5\n" * 20_000)
    assert memory.peak_bytes < 50e6


@pytest.mark.slow
def test_read_table_memory_excludes_unused_columns():
    content = "id,cost" + ",x" * 200 + "\n" + ("a,1.5" + ",12" * 200 + "\n") * 5000
    with trace_memory() as memory:
        read_content(content)
    assert memory.peak_bytes < 35e6  # a million cells would take over 50 MB as strings


def test_read_table_raises_on_oversized_file(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(500_000_001)
    with trace_memory() as memory, pytest.raises(ValueError, match="limit is 500,000,000"):
        read_table(tmp_path / "large.csv", numbers="cost")
    assert memory.peak_bytes < 1e6


@pytest.mark.slow
def test_read_table_raises_on_too_many_cells():
    content = b"id,cost\n" + b"," * 10**8
    with trace_memory() as memory:
        error = capture_file_error(content)
    assert "limit is 100,000,000" in str(error)
    assert memory.peak_bytes < 3 * len(content)  # the cells would take 8 bytes each
