import json
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peon_tui.providers import long_lines
from peon_tui.providers.json_lines import FrameReader, encode


@given(st.lists(st.dictionaries(st.text(), st.text())), st.integers(1, 40))
def test_frames_arrive_whole_however_the_bytes_are_cut(frames, size):
    data, reader = b"log line\r\n[1]\n\n".join(map(encode, frames)), FrameReader()
    pieces = [data[start : start + size] for start in range(0, len(data), size)]

    assert [frame for piece in pieces for frame in reader.feed(piece)] == frames


def test_half_an_emoji_and_stray_bytes_cannot_poison_the_store():
    line = b'{"a": "\\ud83d \\ud83d\\ude00 \xff"}\n'

    assert list(FrameReader().feed(line)) == [{"a": "? 😀 \ufffd"}]


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(long_lines, "MAX_OUTPUT_SIZE", 100)
    monkeypatch.setattr(long_lines, "END_CHARACTERS", 10)


def read(folder, data, size=30):
    reader = FrameReader(str(folder))
    return [f for at in range(0, len(data), size) for f in reader.feed(data[at : at + size])]


def saved(shortened):
    return Path(shortened.rpartition("All of it is in ")[2]).read_bytes().decode()


@pytest.mark.parametrize("seed", range(30))
def test_long_output_is_saved_whole_however_the_bytes_are_cut(tmp_path, low_limit, seed):
    rng = random.Random(seed)
    pieces = ["a", '"', "\\", "\n", "é", "漢", "😀", "\x01", "\\u", '"text": "']
    first, second = ("".join(rng.choices(pieces, k=200)) for _ in range(2))
    sent = {"id": 'a"\\', "text": first, "more": [{"rawOutput": second}], "command": first}
    line = json.dumps(sent, ensure_ascii=seed % 2).encode() + b"\n"

    frame, following = read(tmp_path, line + encode({"next": 1}), rng.randint(1, 60))

    assert frame["text"].startswith(f"{first[:10]}\n[…]\n{first[-10:]}\n")
    assert (saved(frame["text"]), saved(frame["more"][0]["rawOutput"])) == (first, second)
    assert (frame["id"], frame["command"], following) == (sent["id"], first, {"next": 1})


def test_output_that_is_sent_again_as_it_grows_takes_one_file(tmp_path, low_limit):
    texts = ["a" * 200, "a" * 200, "a" * 200 + "b" * 50, "c" * 300]

    frames = read(tmp_path, b"".join(encode({"text": text}) for text in texts))

    assert [saved(frame["text"]) for frame in frames] == [texts[2]] * 3 + [texts[3]]
    assert len(list(tmp_path.iterdir())) == 2


def test_output_that_cannot_be_saved_says_so_and_costs_nothing_else(tmp_path, low_limit):
    (tmp_path / "file").touch()

    [frame] = read(tmp_path / "file/folder", encode({"text": "a" * 200, "id": 7}))

    assert frame["text"].endswith("It could not be saved: Not a directory.")
    assert frame["id"] == 7


def test_a_line_that_breaks_off_in_long_output_leaves_no_file(tmp_path, low_limit):
    assert read(tmp_path, b'{"text": "' + b"a" * 200 + b"\n{}\n") == [{}]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "sent",
    [
        {"request": {"tool_name": "Write", "input": {"file_path": "a}", "content": "a" * 200}}},
        {"tool_use_result": {"type": "create", "filePath": "a", "content": "a" * 200}},
        {"toolCall": {"rawInput": {"files": [{"name": '"]}'}, {"text": "a" * 200}]}}},
        {"item": {"arguments": {"text": "a" * 200}}},
        {"_meta": {"tool_params": {"content": "a" * 200}}},
    ],
)
def test_what_a_call_would_write_is_kept_whole_beside_its_long_output(tmp_path, low_limit, sent):
    [frame] = read(tmp_path, encode(sent | {"output": "b" * 200}))

    assert saved(frame.pop("output")) == "b" * 200
    assert frame == sent
