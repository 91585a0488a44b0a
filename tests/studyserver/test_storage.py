import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from kombu import Connection

from surveys import files
from surveys.storage import written_whole


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    def fail():
        with written_whole(tmp_path / "file") as file:
            file.write(b"half")
            raise OSError("disk full")

    (tmp_path / "file").write_bytes(b"old")
    with pytest.raises(OSError, match="disk full"):
        fail()
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("file", b"old")]


def test_the_same_content_stored_by_many_at_once_is_one_whole_file(settings, tmp_path):
    settings.MEDIA_ROOT, content = tmp_path, bytes(range(256)) * 10_000

    def store_and_read(_):
        return files.read(files.store("things", io.BytesIO(content)).name)

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(store_and_read, range(8))) == {content}
    assert len(list(files.stored_names())) == 1


def test_the_folder_queue_keeps_order_and_passes_over_a_message_that_a_crash_left_empty(tmp_path):
    (tmp_path / "0-lost.jobs").touch()
    options = {"transport": "surveys.jobs.folder_broker:Transport", "transport_options": {"folder": str(tmp_path)}}
    with Connection("localhost", **options) as connection, connection.SimpleQueue("jobs", no_ack=True) as queue:
        for number in range(20):
            queue.put(number)
        assert [queue.get_nowait().payload for _ in range(20)] == list(range(20))
    assert not list(tmp_path.iterdir())
