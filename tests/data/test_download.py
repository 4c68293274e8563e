"""Downloads, from a server on loopback."""

import hashlib
import http.server
import threading

import pytest

from harness.data import cards, load_dataset, location, recognise
from harness.errors import InputError

FILES = {"toy/gt_a.txt": "0,0,9,9,word", "toy/a.ppm": b"P6 10 10 255 " + bytes(300)}
CARD = """
licence = "Free"
source = "its makers"
splits.test = {{ images = "toy", labels = "toy" }}
archives = [{{ name = "toy.zip", url = "http://127.0.0.1:{port}/toy.zip", checksum = "sha256:{checksum}" }}]
"""


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        status, body, length = self.server.replies[min(self.server.asked, len(self.server.replies) - 1)]
        self.server.asked += 1
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def whole(body, status=200):
    return status, body, len(body)


def cut(body):
    return 200, body[:50], len(body)


@pytest.fixture
def archive(write):
    return write("served.zip", FILES).read_bytes()


@pytest.fixture
def serve(write, tmp_path, monkeypatch):
    """Makes `toy` the only data set, with the checksum of `expected`."""
    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.delenv("HARNESS_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("HARNESS_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(cards, "bundled", lambda _: tmp_path / "cards")

    def serve(expected, *replies):
        server.replies, server.asked = replies, 0
        checksum = hashlib.sha256(expected).hexdigest()
        write("cards", {"toy.toml": CARD.format(port=server.server_port, checksum=checksum)})
        return server

    yield serve
    server.shutdown()
    server.server_close()


def test_absent_data_is_downloaded_once_with_progress(serve, archive, capsys):
    server = serve(archive, whole(archive))
    for _ in range(2):
        assert load_dataset("toy").samples[0].load_image().shape == (10, 10, 3)
    out, err = capsys.readouterr()
    assert (server.asked, out) == (1, "")
    assert "toy.zip" in err


def test_download_then_verify(serve, archive, cli, tmp_path):
    serve(archive, cut(archive), whole(archive))
    assert "toy:test: 1 of 1 images" in cli("data", "download", "toy").out
    assert cli("data", "verify").status == 0
    (tmp_path / "data/toy/toy.zip").write_bytes(archive + b" ")
    result = cli("data", "verify", "toy")
    assert result.status == 1 and "checksum is" in result.out


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (cut, "the connection was cut"),
        (lambda archive: whole(archive + b" "), "its sha256 checksum is"),
        (lambda _: whole(b"\n<!DOCTYPE html><form>Log in</form>"), "a web page"),
        (lambda _: whole(b"", 404), "404"),
    ],
)
def test_a_failed_download_leaves_nothing_and_says_what_to_put_where(
    serve, archive, cli, tmp_path, reply, cause
):
    serve(archive, reply(archive))
    result = cli("data", "download", "toy")
    assert result.status == 2
    assert all(part in result.err for part in (cause, "Put toy.zip (http://", str(tmp_path / "data/toy")))
    assert "may need an account, or a browser" in result.err
    assert not list((tmp_path / "data/toy").iterdir())


def test_a_zip_that_points_outside_is_refused_even_with_the_right_checksum(serve, write, tmp_path):
    archive = write("served.zip", FILES | {"../../escaped.txt": "x"}).read_bytes()
    serve(archive, whole(archive))
    with pytest.raises(InputError, match="points outside the zip"):
        load_dataset("toy")
    assert not list(tmp_path.rglob("escaped.txt")) and not list((tmp_path / "data/toy").iterdir())


def test_offline_and_looking_ask_no_server(serve, archive, cli, monkeypatch):
    server = serve(archive, whole(archive))
    assert [cli("data", "list").status, cli("data", "verify", "toy").status] == [0, 2]
    assert recognise({"a": "0"}) is None
    with pytest.raises(InputError, match=r"Put toy\.zip.* data download toy`"):
        load_dataset("toy", download=False)
    monkeypatch.setenv("HARNESS_OFFLINE", "1")
    assert "HARNESS_OFFLINE" in cli("data", "download", "toy").err
    assert server.asked == 0


def test_a_read_only_data_folder_downloads_into_the_cache(serve, archive, monkeypatch, tmp_path):
    serve(archive, whole(archive))
    monkeypatch.setattr(location.os, "access", lambda *_: False)
    assert "cache" in load_dataset("toy").samples[0].source.path.parts
    assert not (tmp_path / "data").exists()


def test_run_downloads_and_keeps_its_json_clean(serve, archive, cli, detector):
    serve(archive, whole(archive))
    result = cli("run", "--detector", detector, "--dataset", "toy", "--workers", 1, "--json")
    assert (result.json["images"], result.json["scores"]["iou"]["hmean"]) == (1, 1)
