"""The trainer's streams as bytes, and as beats of 128 bits."""

BEAT_BYTES = 16


def as_beats(data):
    starts = range(0, len(data), BEAT_BYTES)
    return [int.from_bytes(data[at : at + BEAT_BYTES], "little") for at in starts]


def as_bytes(beats):
    return b"".join(beat.to_bytes(BEAT_BYTES, "little") for beat in beats)
