import pytest

pytest.register_assert_rewrite("tests.data.samples")


@pytest.fixture
def data(tmp_path, monkeypatch, write):
    """Writes into the data folder."""
    monkeypatch.setenv("HARNESS_DATA", str(tmp_path))

    def data(name, files):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        return write(name, files)

    return data
