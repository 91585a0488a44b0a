import io
import os
import zipfile

import pytest

from explain.data import pack
from explain.errors import ExplainError
from explain.readers import archives
from explain.readers.archives import open_archive
from explain.readers.files import MB
from tests.explain.data.helpers import write, zipped


def test_litter_is_hidden_and_names_are_made_uniform():
    entries = ["__MACOSX/a/._1.png", "a/.DS_Store", "a/Thumbs.db", "a/", "./a/1.png", "b\\2.png", "caXXX/3.png"]
    # macOS writes decomposed UTF-8 without setting the flag that says so.
    data = zipped(dict.fromkeys(entries, b"x")).replace(b"caXXX", "cae\u0301".encode())
    with open_archive(data) as archive:
        assert archive.names == ("a/1.png", "b/2.png", "caé/3.png")
        assert archive.read("b/2.png") == b"x"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        *((zipped({name: b""}), "leads outside") for name in ("../a.png", "a/../../b", "/a.png", "..\\a", "C:/a")),
        (zipped({"a": bytes(40 * MB)}), "expands too far"),
        (zipped({"a": b"x"}, zipfile.ZIP_BZIP2), "unusual compression"),
        (zipped({"model/data.pkl": b"x"}), "pickle"),
        (zipped({"a/1": b"x", "a\\1": b"y"}), "two files named"),
        (zipped({"a": b"x"})[:-30], "damaged or incomplete"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_zip_is_refused_before_anything_is_read(data, cause):
    with pytest.raises(ExplainError, match=f"^mine.zip .*{cause}"), open_archive(data, "mine.zip"):
        pass


def test_an_entry_that_lies_about_its_size_is_not_expanded():
    data = zipped({"a": bytes(40 * MB)}).replace((40 * MB).to_bytes(4, "little"), (10).to_bytes(4, "little"))
    with open_archive(data) as archive, pytest.raises(ExplainError, match="damaged"):
        archive.read("a")


def test_too_many_files_are_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(archives, "MAX_ENTRIES", 2)
    entries = dict.fromkeys("abc", b"")
    for source in (zipped(entries), write(tmp_path, entries)):
        with pytest.raises(ExplainError, match="limit of 2 files"), open_archive(source):
            pass


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    write(tmp_path, {"elsewhere/1.png": b"", "data/b/2.png": b""})
    (tmp_path / "data/a").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "data/b/up").symlink_to(tmp_path / "data")
    with open_archive(tmp_path / "data") as archive:
        assert archive.names == ("a/1.png", "b/2.png")


def test_packing_depends_on_names_and_contents_alone(tmp_path):
    write(tmp_path, {"one/a/1": b"x", "one/b/2": b"y", "two/b/2": b"y", "two/a/1": b"x", "two/.DS_Store": b""})
    os.utime(tmp_path / "two/a/1", (1e9, 1e9))
    packed = {name: io.BytesIO() for name in ("one", "two", "one/a/1")}
    for name, file in packed.items():
        pack(tmp_path / name, file)
    assert packed["one"].getvalue() == packed["two"].getvalue()
    assert packed["one/a/1"].getvalue() == b"x"
