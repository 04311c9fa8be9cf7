from hypothesis import given
from hypothesis import strategies as st

from peon_tui.providers.json_lines import FrameReader, encode


@given(st.lists(st.dictionaries(st.text(), st.text())), st.integers(1, 40))
def test_frames_arrive_whole_however_the_bytes_are_cut(frames, size):
    data, reader = b"log line\r\n[1]\n\n".join(map(encode, frames)), FrameReader()
    pieces = [data[start : start + size] for start in range(0, len(data), size)]

    assert [frame for piece in pieces for frame in reader.feed(piece)] == frames


def test_half_an_emoji_and_stray_bytes_cannot_poison_the_store():
    line = b'{"a": "\\ud83d \\ud83d\\ude00 \xff"}\n'

    assert list(FrameReader().feed(line)) == [{"a": "? 😀 \ufffd"}]
