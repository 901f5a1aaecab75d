import pytest

from noron.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file and read it."""

    def read(content, name="sheet.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


@pytest.fixture
def column_of(read):
    """Type one column of a semicolon-separated file, beside two that give no hint on how to read it."""

    def column_of(cells, name="value", like=None, **options):
        lines = [f"group;{name};team", *(f"a;{cell};b" for cell in cells)]
        return read("\n".join(lines), **options).column(name, like)

    return column_of
