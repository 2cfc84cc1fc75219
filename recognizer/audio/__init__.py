"""Recordings of any format, rate and channel count, as mono tracks at 16 kHz."""

from recognizer.audio.reading import Recording as Recording
from recognizer.audio.reading import Track as Track
from recognizer.audio.reading import conform as conform
from recognizer.audio.reading import open_tracks as open_tracks
from recognizer.audio.reading import read_audio as read_audio
from recognizer.audio.reading import read_stretch as read_stretch
from recognizer.audio.resampling import RATE as RATE
from recognizer.audio.resampling import Resampler as Resampler
