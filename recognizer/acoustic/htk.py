"""Import of HTK's text models (`hmmdefs`): monophones, one stream, diagonal Gaussians."""

import contextlib
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import numpy as np

from recognizer.acoustic.checks import check_mixtures, check_model
from recognizer.acoustic.features import FrontEnd
from recognizer.acoustic.gmm import GmmScorer, Mixture
from recognizer.acoustic.hmms import Topology
from recognizer.acoustic.htk_config import configured
from recognizer.acoustic.model import Calibration, Model, Tuning
from recognizer.errors import ModelError
from recognizer.runtime.text import read_text

T = TypeVar("T")

_TOKEN = re.compile(r'<[^<>\s]*>|"[^"\n]*"|~\w|[^\s<"]+|\S')
# Both were fitted with Julius's Japanese monophones.
_TUNING = Tuning(scale=0.2, word_cost=0.0, beam=17.0)
_CALIBRATION = Calibration(9.02, (37.48, 13.0, 0.0), 1.37)
_LONGEST_VECTOR = 100  # 23 cepstra, two energies and three derivatives
_SILENCES = {"sp", "sil", "silb", "sile", "pau"}
_KINDS = {"MFCC", "PLP", "LPC", "LPREFC", "LPCEPSTRA", "FBANK", "MELSPEC", "USER", "DISCRETE"}
_UNSUPPORTED = {"<FULLC>", "<INVDIAGC>", "<LLTC>", "<XFORMC>", "<TMIX>", "<DPROB>", "<INPUTXFORM>"}
_BINARY = re.compile(rb"JBINHMM|~[a-z][^\0]*\0|\x1f\x8b")  # Julius's, HTK's and gzip's
# The variance of speech's delta energy is near 0.5, and with HTK's scale a hundredth of that.
_SCALED_DELTA_ENERGY = 0.05
_SCALED_ENERGY = 0.8  # likewise, where the variance of the energy itself is near 8


def read_htk(path: Path) -> Model:
    """Read a model. Unless a configuration lies beside it, a usual analysis is assumed."""
    _refuse_binary(path)
    reader = _Reader(path)
    reader.read_macros()
    front_end, normalised = configured(reader.front_end(), path)
    topologies = {}
    pause_columns: set[int] = set()
    for name, (columns, transitions) in reader.hmms.items():
        if name.lower() in _SILENCES:
            pause_columns.update(columns)
        elif re.search(r".[-+].", name):
            raise ModelError(f"{path}: {name} is context-dependent; only monophones are imported")
        else:
            topologies[name] = Topology(columns, transitions)
    if not pause_columns or not topologies:
        raise ModelError(f"{path}: it needs phonemes, and a silence named sil, silB, silE or sp")
    language = _language_of(topologies)
    if language == "en":
        topologies = {name.upper(): topology for name, topology in topologies.items()}
    try:
        check_mixtures(reader.states)
        scorer = GmmScorer(_with_energy_of(reader.states, front_end, normalised), reader.states)
        model = Model(scorer, topologies, sorted(pause_columns), language, _TUNING, _CALIBRATION)
        check_model(model, len(reader.states))
    except ValueError as cause:
        raise ModelError(f"{path}: {cause}") from None
    return model


def _refuse_binary(path: Path) -> None:
    if path.is_file():  # A pipe can be read only once.
        with contextlib.suppress(OSError), path.open("rb") as file:
            if _BINARY.match(file.read(256)):
                raise ModelError(f"{path}: this is binary or compressed; give a text hmmdefs file")


def _with_energy_of(
    states: Sequence[Mixture], front_end: FrontEnd, normalised: bool | None
) -> FrontEnd:
    """Tell from the Gaussians how the energy was computed, unless a configuration has said.

    HTK's defaults scale it by 0.1 and Julius's don't. Normalised energy is at most 1.
    """
    if not front_end.energy or not (front_end.static_energy or front_end.derivatives):
        return front_end
    if normalised is not None:
        as_measured = replace(front_end.analysis, energy_scale=1.0, energy_floor=1000.0)
        front_end = replace(front_end, htk_energy=True)
        front_end = front_end if normalised else replace(front_end, analysis=as_measured)
    if normalised:
        return front_end
    static = front_end.cepstra + front_end.zeroth + 1
    column = front_end.size - static * max(0, front_end.derivatives - 1) - 1  # the delta, if any
    weights, means, variances = (np.concatenate(arrays) for arrays in zip(*states, strict=True))
    mean = np.average(means[:, column], weights=weights)
    spread = np.average((means[:, column] - mean) ** 2 + variances[:, column], weights=weights)
    if front_end.static_energy and np.average(means[:, static - 1], weights=weights) > 1:
        # Not normalised, so the recording is brought to the level of the model's loudest state.
        levels = (np.average(s.means + np.sqrt(s.variances), 0, s.weights) for s in states)
        return replace(front_end, peak_energy=float(max(level[static - 1] for level in levels)))
    limit = _SCALED_DELTA_ENERGY if front_end.derivatives else _SCALED_ENERGY
    return replace(front_end, htk_energy=front_end.htk_energy or bool(spread < limit))


def _language_of(phonemes: Collection[str]) -> str | None:
    """Recognise the two phone sets that need no dictionary."""
    if {"AA", "IY", "UW"} <= {phoneme.upper() for phoneme in phonemes}:
        return "en"
    return "ja" if {"a", "i", "u", "e", "o", "N"} <= set(phonemes) else None


class _Reader:
    """A recursive-descent reader of the HTK Book's definition language."""

    def __init__(self, path: Path) -> None:
        self._path, self._text = path, read_text(path, ModelError, most_megabytes=64)
        self._tokens, self._next = _TOKEN.findall(self._text), 0
        self._macros: dict[tuple[str, str], Any] = {}
        self._kind: list[str] = []
        self.states: list[Mixture] = []
        self.hmms: dict[str, Topology] = {}

    def read_macros(self) -> None:
        readers: dict[str, Callable[[], Any]] = {
            "~s": self._state,
            "~m": self._gaussian,
            "~u": lambda: self._vector("<MEAN>"),
            "~v": lambda: self._vector("<VARIANCE>"),
            "~t": self._transitions,
        }
        while self._peek():
            if self._accept("~O"):
                self._options()
            elif self._accept("~H"):
                name = self._take().strip('"')
                self.hmms[name] = self._hmm()
            elif self._peek().lower() in readers:
                kind, name = self._take().lower(), self._take().strip('"')
                self._macros[kind, name] = readers[kind]()
            else:
                self._fail("a macro of an HTK text model, such as ~h")

    def front_end(self) -> FrontEnd:
        if self._kind[:1] != ["MFCC"]:
            kind = "_".join(self._kind) or "not stated"
            raise ModelError(f"{self._path}: its features are {kind}; only MFCC is supported")
        flags = set(self._kind[1:])
        sizes = {matrix.shape[1] for state in self.states for matrix in state[1:]}
        for cepstra in range(1, 24):
            front_end = FrontEnd(
                frame_seconds=0.01,
                cepstra=cepstra,
                zeroth="0" in flags,
                energy="E" in flags,
                static_energy="N" not in flags,
                derivatives=len(flags & set("DAT")),
                zero_mean="Z" in flags,
                speech_mean=False,
            )
            if sizes == {front_end.size}:
                return front_end
        raise ModelError(f"{self._path}: its vector sizes don't fit {'_'.join(self._kind)}")

    def _options(self) -> None:
        while self._peek().startswith("<") and self._peek() != "<NUMSTATES>":
            option = self._take().upper()
            if option in _UNSUPPORTED or (option == "<STREAMINFO>" and self._count() != 1):
                raise ModelError(f"{self._path}: only one stream of diagonal Gaussians is imported")
            if option in ("<HMMSETID>", "<VECSIZE>", "<STREAMINFO>"):
                self._take()
            elif (kind := option.strip("<>").split("_"))[0] in _KINDS:
                self._kind = kind

    def _hmm(self) -> Topology:
        self._expect("<BEGINHMM>")
        self._options()
        self._expect("<NUMSTATES>")
        size = self._count()
        columns = []
        for number in range(2, max(size, 3)):
            self._expect("<STATE>")
            self._expect(str(number))
            columns.append(self._shared("~s", self._state))
        transitions = self._shared("~t", self._transitions)
        if len(transitions) != size:
            self._fail(f"a transition matrix for {size} states before this")
        self._expect("<ENDHMM>")
        return Topology(columns, transitions)

    def _state(self) -> int:
        if self._accept("<NUMMIXES>"):
            self._count()
        components = []
        while self._accept("<MIXTURE>"):
            self._count()
            weight, gaussian = self._numbers(1)[0], self._shared("~m", self._gaussian)
            if weight > 0:
                components.append((weight, *gaussian))
        components = components or [(1.0, *self._shared("~m", self._gaussian))]
        if len({len(vector) for _, *vectors in components for vector in vectors}) > 1:
            self._fail("means and variances of one size before this")
        self.states.append(Mixture(*map(np.array, zip(*components, strict=True))))
        return len(self.states) - 1

    def _gaussian(self) -> tuple[np.ndarray, np.ndarray]:
        if self._accept("<RCLASS>"):
            self._take()
        mean = self._shared("~u", lambda: self._vector("<MEAN>"))
        variance = self._shared("~v", lambda: self._vector("<VARIANCE>"))
        if (variance <= 0).any():
            self._fail("positive variances before this")
        if self._accept("<GCONST>"):
            self._numbers(1)
        return mean, variance

    def _transitions(self) -> np.ndarray:
        self._expect("<TRANSP>")
        size = self._count()
        matrix = self._numbers(size * size).reshape(size, size)
        if (matrix < 0).any():
            self._fail("transition probabilities before this")
        return matrix

    def _vector(self, keyword: str) -> np.ndarray:
        self._expect(keyword)
        return self._numbers(self._count(_LONGEST_VECTOR))

    def _shared(self, kind: str, read: Callable[[], T]) -> T:
        if not self._accept(kind.upper()):
            return read()
        name = self._tokens[self._next].strip('"') if self._peek() else None
        if (kind, name) not in self._macros:
            self._fail(f"the name of a {kind} macro defined earlier")
        return self._macros[kind, self._take().strip('"')]

    def _count(self, most: int = 100_000) -> int:
        if not re.fullmatch(r"[1-9][0-9]{0,5}", self._peek()) or int(self._peek()) > most:
            self._fail(f"a count of up to {most}")
        return int(self._take())

    def _numbers(self, count: int) -> np.ndarray:
        try:
            numbers = np.array(self._tokens[self._next : self._next + count], float)
        except ValueError:
            numbers = np.array([])
        if len(numbers) < count or not np.isfinite(numbers).all():
            self._fail(f"{count} numbers from here on")
        self._next += count
        return numbers

    def _peek(self) -> str:
        return self._tokens[self._next].upper() if self._next < len(self._tokens) else ""

    def _take(self) -> str:
        if not self._peek():
            self._fail("more")
        self._next += 1
        return self._tokens[self._next - 1]

    def _accept(self, keyword: str) -> bool:
        return self._peek() == keyword and bool(self._take())

    def _expect(self, keyword: str) -> None:
        if not self._accept(keyword):
            self._fail(keyword)

    def _fail(self, expected: str) -> NoReturn:
        for number, token in enumerate(_TOKEN.finditer(self._text)):
            if number == self._next:
                line = self._text.count("\n", 0, token.start()) + 1
                raise ModelError(f"{self._path}:{line}: expected {expected}, not {token[0][:40]!r}")
        raise ModelError(f"{self._path}: expected {expected}, but the file is cut short")
