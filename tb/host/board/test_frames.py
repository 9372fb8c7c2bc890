"""Frames come back whole, in any pieces, and no damage passes."""

from hypothesis import given
from hypothesis import strategies as st

from goldgate.board.frames import FrameDecoder, encode

CONTENTS = st.lists(st.sampled_from(b"\x7e\x7d\x5e\x5d\x00\n\xff"), max_size=12).map(bytes)


def test_a_frame_is_as_the_protocol_page_shows_it():
    assert encode(b"123456789") == b"\x7e123456789\x26\x39\xf4\xcb\x7e"  # CRC-32's check value
    assert encode(b"\x7e\x7d")[:5] == b"\x7e\x7d\x5e\x7d\x5d"


@given(st.lists(CONTENTS, max_size=4), st.integers(1, 9))
def test_frames_are_found_however_the_bytes_arrive(frames, piece):
    line, decoder = b"".join(map(encode, frames)), FrameDecoder()
    pieces = (line[at : at + piece] for at in range(0, len(line), piece))
    assert [frame for each in pieces for frame in decoder.feed(each)] == frames


@given(CONTENTS.filter(any))
def test_no_lost_or_changed_byte_gives_other_contents(contents):
    line = encode(contents)
    for at in range(len(line)):
        for damage in (b"", *(bytes([line[at] ^ 1 << bit]) for bit in range(8))):
            found = FrameDecoder().feed(line[:at] + damage + line[at + 1 :] + line)
            assert found[-1] == contents
            assert set(found) <= {contents, None, b""}  # an empty frame asks for a retry too
