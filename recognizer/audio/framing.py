"""Where each recording in a file begins and ends, by the sizes that its container states.

FFmpeg reads what there is of a file that is cut short, and stops at the end that a header gives
though more sound follows. It reports neither, so the sizes are checked here.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO, Literal, NamedTuple

from recognizer.errors import AudioError

CUT_SHORT = "the file is cut short; copy or export it again"

_UNKNOWN_SIZES = range(0x7F00_0000, 2**32)  # A file written to a pipe claims 2 or 4 GB, or so.
_MOST_STRAY_BYTES = 4096
_CHUNK_NAME = re.compile(rb"[ -~]{4}")
_MP3_LENGTH_TAG = re.compile(rb"\xff[\xe0-\xff].{11,36}?(?:Xing|Info)\0\0\0(.)....(....)", re.S)
_MP3_START = re.compile(rb"(TAG.{125})?(?:ID3|\xff[\xe0-\xff])", re.S)

_Order = Literal["little", "big"]


@dataclass
class Part:
    """A range of a file's bytes, which reads as a file of its own that has no name."""

    file: BinaryIO
    start: int
    size: int
    patches: dict[int, int] = field(default_factory=dict)  # the right bytes, by their places
    position: int = 0

    def peek(self, at: int, count: int) -> bytes:
        self.file.seek(self.start + min(at, self.size))
        return self.file.read(max(0, min(count, self.size - at)))

    def number(self, at: int, width: int, order: _Order = "big") -> int:
        return int.from_bytes(self.peek(at, width), order)

    def patch(self, at: int, width: int, order: _Order, number: int) -> None:
        self.patches.update(enumerate(min(number, 256**width - 1).to_bytes(width, order), at))

    def read(self, count: int) -> bytes:
        content = bytearray(self.peek(self.position, count))
        for at, byte in self.patches.items():
            if 0 <= at - self.position < len(content):
                content[at - self.position] = byte
        self.position += len(content)
        return bytes(content)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self.position, self.size)[whence]
        if not 0 <= position < 2**63:
            return -1
        self.position = position
        return position

    def tell(self) -> int:
        return self.position


class _Form(NamedTuple):
    """WAV and its kin are chunks, each a name, a size and a body. Lengths are in bytes."""

    sound: bytes  # the name of the chunk that holds the samples
    order: _Order
    first: int = 12
    name: int = 4
    width: int = 4  # of a size
    counted: int = 0  # how much of a chunk's header its size includes
    align: int = 2

    def chunk_end(self, part: Part, at: int) -> int:
        size = part.number(at + self.name, self.width, self.order)
        return at + self.name + self.width + max(0, size - self.counted)

    def pad(self, part: Part, at: int) -> int:
        """Some programs leave out the zeros that should align a chunk."""
        return at + -at % self.align if part.peek(at, 1) == b"\0" else at


_WAVE64 = _Form(b"data", "little", first=40, name=16, width=8, counted=24, align=8)
_CAF = _Form(b"data", "big", first=8, width=8, align=1)


def split_parts(file: BinaryIO) -> Iterator[Part]:
    """Yield the recordings that a file holds end to end: nearly always one."""
    start, end = 0, file.seek(0, io.SEEK_END)
    while start < end:
        part = Part(file, start, end - start)
        size = _stated_size(part)
        if size > part.size:
            raise AudioError(CUT_SHORT)
        part.size = size
        yield part
        start += size


def _stated_size(part: Part) -> int:
    head = part.peek(0, 12)
    match head[:4], head[4:8], head[8:]:
        case b"RIFF" | b"RF64" | b"BW64", _, b"WAVE":
            return _chunked(part, _Form(b"data", "little"))
        case b"RIFX", _, b"WAVE":
            return _chunked(part, _Form(b"data", "big"))
        case b"FORM", _, b"AIFF" | b"AIFC":
            return _chunked(part, _Form(b"SSND", "big"))
        case b"riff", _, _:
            return _chunked(part, _WAVE64)
        case b"caff", _, _:
            return _chunked(part, _CAF)
        case _, b"ftyp", _:
            return _mp4(part)
        case b"OggS", _, _:
            return _ogg(part)
        case b"RIFF", _, b"AVI ":
            least = _known(part.number(4, 4, "little"))
        case b".snd", _, _:
            least = _au(part)
        case b"NIST", _, _:
            least = _sphere(part)
        case b"\x1a\x45\xdf\xa3", _, _:
            least = _matroska(part)
        case _:
            return _mp3(part)
    return max(least, part.size)


def _known(size: int) -> int:
    return 0 if size in _UNKNOWN_SIZES or size >= 2**62 else size


def _chunked(part: Part, form: _Form) -> int:
    at = form.first
    while (name := part.peek(at, 4)) != form.sound:
        if not _CHUNK_NAME.match(name):
            return part.size
        at = form.pad(part, form.chunk_end(part, at))
    body = at + form.name + form.width
    # RF64 keeps the size in its first chunk.
    place, width = (28, 8) if part.peek(12, 4) == b"ds64" else (at + form.name, form.width)
    size = max(0, _known(part.number(place, width, form.order)) - form.counted)
    if body + size > part.size:
        return body + size
    at = body + size
    while (at := form.pad(part, at)) < part.size:
        name = part.peek(at, 4)
        if name == part.peek(0, 4):
            return at
        if name[:3] in (b"TAG", b"ID3"):
            break
        if _CHUNK_NAME.match(name) and (end := form.chunk_end(part, at)) <= part.size:
            at = end
            continue
        if size == 0 or part.size - at > _MOST_STRAY_BYTES:
            # Sound follows: the recorder stopped before it had brought the header up to date.
            part.patch(place, width, form.order, part.size - body + form.counted)
            if form is not _CAF:  # The others are one chunk, which holds the rest.
                part.patch(form.name, form.width, form.order, part.size - 8)
        break
    return part.size


def _au(part: Part) -> int:
    size = _known(part.number(8, 4))
    if size == 0:
        part.patch(8, 4, "big", 2**32 - 1)  # unknown
    return part.number(4, 4) + size


def _ogg(part: Part) -> int:
    """A page's header ends with a count of segments and their sizes. A link of a chain begins
    with the pages that are flagged as first of their streams (RFC 3533)."""
    at, begun = 0, False
    while (page := part.peek(at, 27 + 255)) and b"OggS".startswith(page[:4]):
        if len(page) < 27:
            return at + 27
        if page[5] & 2 and begun:
            return at
        begun = not page[5] & 2
        at += 27 + page[26] + sum(page[27 : 27 + page[26]])
    return max(at, part.size)


def _sphere(part: Part) -> int:
    header = part.peek(0, 1024)
    fields = {name: int(value) for name, value in re.findall(rb"(\w+) -\w+ (\d+)\s", header)}
    if b"embedded" in header:  # compressed
        return 0
    frame = fields.get(b"channel_count", 1) * fields.get(b"sample_n_bytes", 1)
    return 1024 + fields.get(b"sample_count", 0) * frame


def _matroska(part: Part) -> int:
    """Two elements, the header and the segment. The leading zeros of a size give its width, and
    one of all ones is unknown (RFC 8794)."""
    at = 0
    for _ in range(2):
        width = 9 - part.number(at + 4, 1).bit_length()
        unknown = 2 ** (7 * width) - 1
        size = part.number(at + 4, width) & unknown
        at += 4 + width + (size if size != unknown else 0)
    return at


def _mp4(part: Part) -> int:
    """A box begins with its size and name. Size 1 means that one of 64 bits follows."""
    at = 0
    while part.peek(at + 4, 4).isalpha() and (size := part.number(at, 4)):
        if at and part.peek(at + 4, 4) == b"ftyp":
            return at
        at += max(8, part.number(at + 8, 8) if size == 1 else size)
    return max(at, part.size)


def _mp3(part: Part) -> int:
    """After any ID3 tag, the first frame may be a Xing tag that gives the size of the sound."""
    at = 0
    if part.peek(0, 3) == b"ID3":
        at = 10 + sum(byte << 7 * place for place, byte in enumerate(part.peek(6, 4)[::-1]))
    tag = _MP3_LENGTH_TAG.match(part.peek(at, 64))
    if not tag or tag[1][0] & 3 != 3 or not (size := int.from_bytes(tag[2])):
        return part.size
    if size == part.size:  # Some encoders count the ID3 tags too.
        return size
    if following := _MP3_START.match(part.peek(at + size, 131)):
        return at + size + len(following[1] or b"")
    return max(at + size, part.size)
