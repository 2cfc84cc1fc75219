"""Audio and video files, decoded by FFmpeg through PyAV."""

import functools
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, BinaryIO

import av
from av.container import InputContainer

from recognizer.audio.resampling import Block, block_frames, check_length, check_rate
from recognizer.errors import AudioError

_COUNTED = {"aiff", "au", "nistsphere"}  # FFmpeg takes the others' length from the file's size.
_PLAIN = {*_COUNTED, "caf", "w64", "wav"}  # a header, and the samples in one piece
# These state their length and can seek. The length of the others is a guess from the bit rate.
_INDEXED = {*_PLAIN, "flac", "matroska", "mov", "ogg"}
# These are bare frames, between which joined files have their tags.
_FRAMED = {"aac", "mp3"}
_OTHERS = "ac3 amr ape asf avi avr dss eac3 flv iff ircam mpeg mpegts mxf pvf shn sox tta voc wv"
# These give each packet its time. In MPEG's streams it may be the next frame's, and a long jump
# is a splice, as FFmpeg takes it.
_TIMED = {"asf", "flv", "matroska", "mov", "mxf", "ogg", "mpeg", "mpegts"}
_SPLICED, _SPLICE_SECONDS = {"mpeg", "mpegts"}, 10
_JITTER_SECONDS = 0.015  # Timestamps may be out by this much, which is less than a usual packet.
# Playlists and scripts name other files and addresses, so neither they nor any protocol is allowed.
_OPTIONS = {
    "format_whitelist": ",".join([*_INDEXED, *_FRAMED, *_OTHERS.split()]),
    "protocol_whitelist": "none",
}
# Tags may be in any encoding. PyAV 19 needs no argument for that, but it needs Python 3.12.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__[:3] == "18." else {}
_OPUS_RATE = 48000
_LONGEST_VORBIS_FRAME = 8192
_SILENT_FRAME = 1 << 14  # samples
_RUN_UP_SECONDS = 0.5  # in which a decoder settles after a seek
_PADDING_SECONDS = 0.1  # by which a compressed file may overstate its length
_UNKNOWN_SIZE = 0x7F00_0000  # A WAV written to a pipe claims 2 or 4 GB, or so.
_STRAY_BYTES = 4096
_TAG = re.compile(rb"\0{0,8}(?:TAG|ID3|[ -~]{4}.{0,19}\0)", re.S)  # or a chunk's name and size
_ANOTHER_FILE = re.compile(rb"(?:RIFF|RF64)....WAVE|FORM....AIF|caff\0\x01|\0\0\0.ftyp", re.S)


def decode_file(file: BinaryIO, most_seconds: float, start: float = 0) -> Iterator[Block]:
    """Yield a file's sound. Where the file can seek, it may begin just before `start`."""
    if not (content := _Content(file)).size:
        raise AudioError("the file is empty")
    options = dict(_OPTIONS)
    if content.peek(8, 4) == b"WAVE":
        # Searching its samples for a compressed stream takes ten times as long as reading them.
        options["max_probe_packets"] = "1"
        # A recorder may have stopped before it had brought the header up to date.
        if content.riff_size is not None and content.has_sound_at(8 + content.riff_size):
            options["ignore_length"] = "1"
    try:
        with av.open(content, "r", container_options=options, **_ANY_TAGS) as container:
            sound = _SoundTrack(container, content)
            check_length(sound.stated_seconds, most_seconds)
            yield from sound.blocks(start, most_seconds)
    except av.FFmpegError as error:
        raise AudioError(
            f"the file is damaged, or is not WAV, MP3, MP4 or other audio ({error.strerror})"
        ) from None


class _Content:
    """A file with a position of its own, and no name from which FFmpeg would guess its format."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._position, self.size = file, 0, file.seek(0, io.SEEK_END)
        is_riff = self.peek(0, 4) == b"RIFF"  # and not RF64, which always states its length
        self.riff_size = int.from_bytes(self.peek(4, 4), "little") if is_riff else None

    def has_sound_at(self, at: int) -> bool:
        return self.size - at > _STRAY_BYTES and not _TAG.match(self.peek(at, 32))

    def peek(self, at: int, count: int) -> bytes:
        self._file.seek(min(at, self.size))
        return self._file.read(count)

    def read(self, count: int) -> bytes:
        content = self.peek(self._position, count)
        self._position += len(content)
        return content

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self.size)[whence]
        if not 0 <= position < 2**63:
            return -1
        self._position = position
        return position

    def tell(self) -> int:
        return self._position


class _SoundTrack:
    """The first sound track of a file."""

    def __init__(self, container: InputContainer, content: _Content) -> None:
        if not container.streams.audio:
            raise AudioError("the file has no sound track")
        self._container, self._content = container, content
        self._last: av.Packet[Any] = av.Packet()
        self._format = container.format.name.partition(",")[0]
        self._stream = stream = container.streams.audio[0]
        self._codec = stream.codec_context
        if self._codec is None:
            raise AudioError("the file is damaged, or its sound is in an unknown encoding")
        check_rate(self._codec.sample_rate)
        # Time starts anew at each first page of an Ogg stream, so a chain of them can't seek.
        pieces = (content.peek(at, 1 << 20) for at in range(1000, content.size, 1 << 20))
        if self._format == "ogg" and any(b"OggS\0\2" in piece for piece in pieces):
            self._format = "chain"
        # FFmpeg misplaces the end of such a file if it has one page of sound, so it is cut here.
        self._is_ogg_vorbis = (self._format, stream.name) == ("ogg", "vorbis")
        if self._is_ogg_vorbis:
            self._codec.options = {"flags2": "+skip_manual"}
        own = (stream.duration or 0) * (stream.time_base or 0)
        self._tagged = re.fullmatch(r"(\d+):(\d+):(\d+\.\d*)", stream.metadata.get("DURATION", ""))
        if self._tagged and self._format == "matroska":
            own = sum(float(n) * 60 ** (2 - at) for at, n in enumerate(self._tagged.groups()))
        seconds = float(own or (container.duration or 0) / av.time_base)
        self._seconds, self.stated_seconds = seconds, seconds if self._format in _INDEXED else 0

    def blocks(self, start: float, most_seconds: float) -> Iterator[Block]:
        step, stated = _oversampling(self._codec), self.stated_seconds
        time, zero, frames = self._frames_from(min(start, stated or start) - _RUN_UP_SECONDS)
        if self._format in _TIMED:
            frames = _with_gaps(frames, zero, time, most_seconds, self._format in _SPLICED)
        for frame in _gather(frames):
            samples = frame.to_ndarray()
            if not frame.format.is_planar:
                samples = samples.reshape(frame.samples, -1).T
            padding = frame.samples - round((stated - time) * frame.rate)
            if self._is_ogg_vorbis and 0 < padding < _LONGEST_VORBIS_FRAME:
                samples = samples[:, :-padding]
            skipped = -round(time * frame.rate) % step
            yield Block(samples[:, skipped::step], frame.rate // step, time + skipped / frame.rate)
            time += frame.samples / frame.rate
        if self._holds_more():
            raise AudioError("the file holds more than its header says; export it again, as WAV")
        if self._is_cut_short(missing=self._seconds - time - max(zero, 0)):
            raise AudioError("the file is cut short; copy or export it again")

    def _holds_more(self) -> bool:
        """FFmpeg stops at the end that a header gives, though sound or another file may follow."""
        if self._format not in {*_PLAIN, "mov"}:
            return False
        end = (self._last.pos or 16) + self._last.size  # With no packet, skip the file's own mark.
        is_sound = self._format in _PLAIN and self._content.has_sound_at(end)
        return is_sound or bool(_ANOTHER_FILE.search(self._content.peek(end, 1 << 22)))

    def _is_cut_short(self, missing: float) -> bool:
        """Tell whether the last packet is broken off, or a stated length is `missing` seconds."""
        form, size = self._format, self._content.size
        if (riff := self._content.riff_size) is not None and not size < riff < _UNKNOWN_SIZE:
            return False
        if form == "avi" or (self._last.is_corrupt and (riff or form in ("caf", "w64", "mov"))):
            return True
        if form in ("flac", "wav") or (form in _COUNTED and self._codec.name.startswith("pcm")):
            return missing > 1e-3
        if form == "ogg":  # FFmpeg gives the length that is left. A page lists its segments' sizes.
            page = self._content.peek(max(0, size - 2**16), 2**16).rpartition(b"OggS\0")[2]
            return len(page) < 22 or len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]])
        # A length that FFmpeg has guessed from the bit rate fits the file's size.
        is_stated = not 0 < self._seconds * (self._codec.bit_rate or 0) / 8 <= size
        is_alone = len(self._container.streams) == 1  # Matroska states its longest track's length.
        is_own = form in ("mov", "mp3") or (form == "matroska" and (is_alone or self._tagged))
        return is_stated and bool(is_own) and missing > _PADDING_SECONDS

    def _frames_from(self, start: float) -> tuple[float, float, Iterator[av.AudioFrame]]:
        """Seek to `start` or before. Return that time, the opening's timestamp, and the frames."""
        frames = self._frames()
        opening = list(itertools.islice(frames, 1))
        zero = opening[0].time if opening else None
        # In ADPCM, FFmpeg takes a place from the header's byte rate, which is often wrong.
        is_exact = self._format in {*_INDEXED, "mp3"} and not self._codec.name.startswith("adpcm")
        if zero is None or start < _RUN_UP_SECONDS or not is_exact:
            return 0, zero or 0, itertools.chain(opening, frames)
        self._container.seek(round((zero + start) * av.time_base))
        frames = self._frames()
        if (first := next(frames, None)) is None or first.time is None:
            raise AudioError(f"it has no sound at {start + _RUN_UP_SECONDS:g} s")
        in_gap = self._format in _TIMED and first.time - zero > start + _JITTER_SECONDS
        return start if in_gap else first.time - zero, zero, itertools.chain([first], frames)

    def _frames(self) -> Iterator[av.AudioFrame]:
        packets = self._container.demux(self._stream)
        if self._is_ogg_vorbis:
            self._codec.decode(next(packets))  # The first packet only primes the decoder.
        for packet in packets:
            if packet.pos is not None:
                self._last = packet
            try:
                yield from self._codec.decode(packet)
            except av.InvalidDataError:
                if self._format not in _FRAMED:
                    raise


def _with_gaps(
    frames: Iterable[av.AudioFrame], zero: float, time: float, most_seconds: float, spliced: bool
) -> Iterator[av.AudioFrame]:
    """Put silence where packets are missing, so that the sound keeps to its timestamps."""
    for frame in frames:
        gap = 0 if frame.time is None else frame.time - zero - time
        if spliced and abs(gap) > _SPLICE_SECONDS:
            zero += gap
        elif gap > _JITTER_SECONDS + spliced * frame.samples / frame.rate:
            check_length(time + gap, most_seconds)
            missing = round(gap * frame.rate)
            for done in range(0, missing, _SILENT_FRAME):
                yield _silence(frame, min(_SILENT_FRAME, missing - done))
            time += missing / frame.rate
        time += frame.samples / frame.rate
        yield frame


def _silence(like: av.AudioFrame, samples: int) -> av.AudioFrame:
    frame = av.AudioFrame(like.format.name, like.layout, samples)
    frame.rate = like.rate
    for plane in frame.planes:
        plane.update((b"\x80" if like.format.bytes == 1 else b"\0") * plane.buffer_size)
    return frame


def _oversampling(codec: av.AudioCodecContext) -> int:
    """FFmpeg interpolates all Opus to 48 kHz. Every n-th sample is the sound at the rate that the
    encoder was given, which the header states (RFC 7845), with none of a second filter's loss."""
    if codec.name != "opus":
        return 1
    rate = int.from_bytes((codec.extradata or b"")[12:16], "little")
    return _OPUS_RATE // rate if rate in (8000, 12000, 16000, 24000) else 1


def _gather(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Join short frames into long ones, as making an array of each costs more than decoding it.

    Where the rate, the channels or the sample type change, the sound keeps those of its start.
    """
    queue, most = av.AudioFifo(), 0
    converter = functools.lru_cache(1)(
        lambda *_: av.AudioResampler(queue.format, queue.layout, queue.sample_rate)
    )
    for frame in frames:
        frame.pts = None
        try:
            queue.write(frame)
        except ValueError:
            for each in converter(frame.format.name, frame.layout.name, frame.rate).resample(frame):
                each.time_base = Fraction(0)  # none, so that the queue takes it
                queue.write(each)
        if not most:
            check_rate(frame.rate)
            most = min(block_frames(frame.layout.nb_channels), 5 * frame.rate)
        if queue.samples >= most:
            yield from filter(None, [queue.read()])
    yield from filter(None, [queue.read()])
