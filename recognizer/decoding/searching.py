"""The searches of a compiled grammar, and what each allows besides one fluent sentence."""

import functools
import threading
from collections.abc import Iterator, Sequence
from enum import Enum, auto

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.decoding.compiled import CompiledGrammar
from recognizer.disfluency.asides import Asides, load_asides
from recognizer.options import Options
from recognizer.predictor.phonemes import Costs, Predictor
from recognizer.predictor.roles import Role
from recognizer.predictor.sharing import Walkable, with_shared_prefixes
from recognizer.predictor.states import SentenceStates
from recognizer.predictor.table import ExplosionError
from recognizer.predictor.trees import Entry
from recognizer.pronunciation.phonemes import concatenate
from recognizer.pronunciation.vocabulary import sound_out
from recognizer.search.frame import FrameSearch
from recognizer.search.lattice import Lattice
from recognizer.search.pauses import Frames, hmms_of
from recognizer.search.phoneme import PhonemeSearch

_ASIDE_VARIANTS = 4
_MOST_WITHOUT_BEAM = 50_000  # frames times words
_WIDE_BEAMS = (8, 64, 512)  # times the usual
# Only an editing term tells a repair from other talk. The search goes back only where cut-offs
# have a cost, so they get one that nothing pays.
_SPOTTED_REPAIR_COSTS = {Role.EDITING: 18.0, Role.CUT_OFF: 1000.0}
_TURN_COSTS = {Role.TURN_END: 2.0, Role.OTHER_SPEECH: 6.0}
_ABANDONING_COST = 12.0

Search = FrameSearch | PhonemeSearch  # Each takes frames in parts, and gives the lattice so far.


class Scope(Enum):
    """What a search allows besides one fluent sentence."""

    FLUENT = auto()
    REPAIRS = auto()  # and asides
    TURNS = auto()  # several, of which some may be no sentences
    SPOTTING = auto()  # any talk round the sentences


class Searcher:
    """Searches a compiled grammar under one set of options. Threads may share one."""

    def __init__(self, compiled: CompiledGrammar, model: Model, options: Options) -> None:
        self.compiled, self.model, self.options = compiled, model, options
        self.hmms, self.beam = hmms_of(model, options), options.beam or model.tuning.beam
        self._predictors: dict[Scope, tuple[Predictor, Walkable]] = {}
        self._lock = threading.Lock()
        if options.asides:
            _ = self.asides  # A bad file fails now.
        # A large grammar's trees are held once, for every scope.
        self._fluent_trees = compiled.trees(self.asides if compiled.is_large else ())

    def begin(self, scope: Scope, widening: float = 1) -> Search:
        """Return a search that has heard nothing yet."""
        (predictor, walked), options = self._predictor(scope), self.options
        beam = widening * self.beam
        if options.search == "frame" or scope is not Scope.FLUENT:
            return FrameSearch(predictor, walked, self.hmms, beam, options.most_tokens)
        return PhonemeSearch(predictor, self.hmms, beam, options)

    def lattices_of_words(self, frames: Frames, words: Sequence[str]) -> Iterator[Lattice]:
        """Search for just this sentence of the grammar, at last with no beam.

        That costs frames times words, so a long sentence is first searched with wide beams.
        """
        states = SentenceStates(self.compiled.states.fresh(), words)
        is_long = len(frames.emissions) * len(words) > _MOST_WITHOUT_BEAM
        trees, most = self.compiled.trees_of(states.classes), self.options.most_tokens
        predictor = Predictor(states, trees, self._costs(Scope.FLUENT))
        for widening in (*_WIDE_BEAMS * is_long, float("inf")):
            search = FrameSearch(predictor, predictor, self.hmms, widening * self.beam, most)
            yield _run(search, frames.emissions)

    def is_aside(self, text: str) -> bool:
        return any(each.word == text for each in self.asides)

    def _predictor(self, scope: Scope) -> tuple[Predictor, Walkable]:
        """Return the scope's predictor, afresh if its cache is full. Running searches go on."""
        with self._lock:
            states, known = self.compiled.states, self._predictors.get(scope)
            if states.is_full(len(known[0]) if known else 0):
                states = self.compiled.states = states.fresh()
            if known is None or known[0].states is not states:
                costs = self._costs(scope)
                has_asides = Role.EDITING in costs.roles
                trees = self.compiled.trees(self.asides) if has_asides else self._fluent_trees
                predictor = Predictor(states, trees, costs)
                self._predictors[scope] = predictor, with_shared_prefixes(predictor)
            return self._predictors[scope]

    def _costs(self, scope: Scope) -> Costs:
        options, has_pause = self.options, self.compiled.productions.has_pause
        roles = {Role.FILLER: options.filler_cost} if options.fillers else {}
        if not (has_pause and options.strict_pauses):
            roles[Role.GAP] = options.stray_pause_cost if has_pause else options.pause_cost
        if scope is Scope.SPOTTING:
            roles[Role.OTHER_TALK] = roles.get(Role.GAP, 0.0) + 1  # so that a pause stays one
            roles |= _SPOTTED_REPAIR_COSTS if options.repairs else {}
        elif scope is not Scope.FLUENT:
            roles |= _TURN_COSTS if scope is Scope.TURNS else {}
            roles[Role.ABANDONING] = _ABANDONING_COST
            roles |= _repair_costs(options) if options.repairs else {}
        return Costs(self.model.tuning.word_cost, roles, options.strict_pauses and not has_pause)

    @functools.cached_property
    def asides(self) -> tuple[Entry, ...]:
        asides = load_asides(self.model.language, self.options.asides)
        return _aside_entries(asides, self.compiled.model)


class Searches:
    """One turn's searches. When the turn grows, each goes on from the frame that it had reached."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self._running: dict[tuple[Scope, float], tuple[Search, Lattice]] = {}

    def lattice(self, emissions: np.ndarray, scope: Scope, widening: float = 1) -> Lattice:
        """Search up to the last frame. A search begins again only if earlier frames changed."""
        searcher, compiled = self._searcher, self._searcher.compiled
        search, known = self._running.pop((scope, widening), (None, None))
        done = len(known.emissions) if known else 0
        if not (search and known and np.array_equal(known.emissions, emissions[:done])):
            search, done = searcher.begin(scope, widening), 0
        try:
            lattice = known if known and done == len(emissions) else _run(search, emissions[done:])
        except ExplosionError:  # What earlier searches spent must not count against this one.
            compiled.states = compiled.states.fresh()
            lattice = _run(search := searcher.begin(scope, widening), emissions)
        self._running[scope, widening] = search, lattice
        return lattice


@functools.lru_cache(8)
def _aside_entries(asides: Asides, model: Model) -> tuple[Entry, ...]:
    """Return the asides that the model can pronounce."""
    source = asides.grammar
    lexicon = model.lexicon(source.lexicons, source.pronunciations)
    usable = sound_out(source.words(), lexicon, model.topologies).usable
    sounds = {word: model.variants(variants) for word, variants in usable.items()}
    return tuple(
        Entry(" ".join(words), sound, role=role)
        for role, listed in asides.phrases.items()
        for words in listed
        for sound in concatenate(sounds.get(word, ()) for word in words)[:_ASIDE_VARIANTS]
    )


def _run(search: Search, emissions: np.ndarray) -> Lattice:
    search.advance(emissions)
    return search.lattice()


def _repair_costs(options: Options) -> dict[Role, float]:
    costs = dict.fromkeys((Role.OPENING, Role.CLOSING, Role.CANCELLING), options.aside_cost)
    costs |= dict.fromkeys((Role.EDITING, Role.INTERRUPTION), options.repair_cost)
    return costs | {Role.HESITATION: options.aside_cost + 1, Role.CUT_OFF: 2.0}
