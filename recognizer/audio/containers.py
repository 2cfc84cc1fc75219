"""Audio and video files, decoded by FFmpeg through PyAV."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import av
from av.container import InputContainer

from recognizer.audio.framing import CUT_SHORT, Link, split_links
from recognizer.audio.resampling import Block, block_frames, check_length, check_rate
from recognizer.errors import AudioError

# These state their length and can seek. The length of the others is a guess from the bit rate.
_COUNTED = {"aiff", "au", "nistsphere"}  # FFmpeg takes the others' length from the file's size.
_PLAIN = {*_COUNTED, "caf", "w64"}  # a header, and the samples in one piece
_INDEXED = {*_PLAIN, "flac", "matroska", "mov", "ogg", "wav"}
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


def decode_file(file: BinaryIO, most_seconds: float, start: float = 0) -> Iterator[Block]:
    """Yield a file's sound. Where the file can seek, it may begin just before `start`."""
    links, time = list(split_links(file)), 0.0
    if not links:
        raise AudioError("the file is empty")
    try:
        for link in links:
            with _open(link) as container:
                sound = _SoundTrack(container, link, origin=time)
                check_length(time + sound.stated_seconds, most_seconds)
                for block in sound.blocks(start if len(links) == 1 else 0, most_seconds):
                    time = block.end
                    yield block
    except av.FFmpegError as error:
        raise AudioError(
            f"the file is damaged, or is not WAV, MP3, MP4 or other audio ({error.strerror})"
        ) from None


def _open(link: Link) -> InputContainer:
    # Searching a WAV's samples for a compressed stream takes ten times as long as reading them.
    for_wav = {"max_probe_packets": "1", "ignore_length": str(int(link.understated))}
    options = _OPTIONS | (for_wav if link.is_wav else {})
    return av.open(link, "r", container_options=options, **_ANY_TAGS)


class _SoundTrack:
    """The first sound track of a link, which begins `origin` seconds into its file."""

    def __init__(self, container: InputContainer, link: Link, origin: float) -> None:
        if not container.streams.audio:
            raise AudioError("the file has no sound track")
        self._container, self._link, self._origin = container, link, origin
        self._format = container.format.name.partition(",")[0]
        self._stream = stream = container.streams.audio[0]
        self._codec = stream.codec_context
        if self._codec is None:
            raise AudioError("the file is damaged, or its sound is in an unknown encoding")
        check_rate(self._codec.sample_rate)
        # FFmpeg misplaces the end of such a file if it has one page of sound, so it is cut here.
        self._is_ogg_vorbis = (self._format, stream.name) == ("ogg", "vorbis")
        if self._is_ogg_vorbis:
            self._codec.options = {"flags2": "+skip_manual"}
        own = (stream.duration or 0) * (stream.time_base or 0)
        seconds = float(own or (container.duration or 0) / av.time_base)
        self.stated_seconds = seconds if self._format in _INDEXED else 0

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
            begins = self._origin + time + skipped / frame.rate
            yield Block(samples[:, skipped::step], frame.rate // step, begins)
            time += frame.samples / frame.rate
        is_counted_pcm = self._format in _COUNTED and self._codec.name.startswith("pcm")
        if (is_counted_pcm or self._format == "flac") and time < stated - 1e-3:
            raise AudioError(CUT_SHORT)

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
        packets, end = self._container.demux(self._stream), self._link.size
        if self._is_ogg_vorbis:
            self._codec.decode(next(packets))  # The first packet only primes the decoder.
        for packet in packets:
            if packet.is_corrupt and self._format in _PLAIN - _COUNTED:
                raise AudioError(CUT_SHORT)
            if self._format in _PLAIN and packet.pos:
                end = packet.pos + packet.size
            try:
                yield from self._codec.decode(packet)
            except av.InvalidDataError:
                if self._format not in _FRAMED:
                    raise
        if not self._link.has_only_tags(end, self._format):
            raise AudioError("the file holds more than its header says; export it again, as WAV")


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
    """Join short frames into long ones, as making an array of each costs more than decoding it."""
    queue, most = av.AudioFifo(), 0
    for frame in frames:
        frame.pts = None
        try:
            queue.write(frame)
        except ValueError:  # The rate, the channels or the sample type changed.
            yield from filter(None, [queue.read()])
            queue, most = av.AudioFifo(), 0
            queue.write(frame)
        if not most:
            check_rate(frame.rate)
            most = min(block_frames(frame.layout.nb_channels), 5 * frame.rate)
        if queue.samples >= most:
            yield from filter(None, [queue.read()])
    yield from filter(None, [queue.read()])
