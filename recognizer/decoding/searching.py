"""A grammar compiled for one model, and the searches that start from it."""

import functools
import threading
from collections.abc import Mapping, Sequence
from enum import Enum, auto

from recognizer.acoustic.model import Model
from recognizer.grammar import Grammar
from recognizer.options import Options
from recognizer.predictor.arcs import Walkable
from recognizer.predictor.asides import Asides, load_asides
from recognizer.predictor.budget import ExplosionError
from recognizer.predictor.derivations import Derivations
from recognizer.predictor.parser import TextParser
from recognizer.predictor.phonemes import Costs, Predictor
from recognizer.predictor.productions import Productions, WordClass
from recognizer.predictor.roles import GARBAGE, INTERRUPTION, PAUSE, TURN_END, Role
from recognizer.predictor.sharing import with_shared_beginnings
from recognizer.predictor.states import ParserStates, SentenceStates, WordStates
from recognizer.predictor.trees import Entry, Trees
from recognizer.pronunciation import Phonemes
from recognizer.pronunciation.phonemes import concatenate
from recognizer.pronunciation.vocabulary import sound_out
from recognizer.search.frame import FrameSearch
from recognizer.search.lattice import Lattice, Search
from recognizer.search.pauses import Frames, gap_costs, gap_entries, hmms_of
from recognizer.search.phoneme import Beams, PhonemeSearch

_BREAKS = [
    Entry("", (INTERRUPTION,), role=Role.INTERRUPTION),
    Entry("", (PAUSE,), role=Role.ABANDONING),
    Entry("", (TURN_END,), role=Role.TURN_END),
    Entry("", (GARBAGE,), role=Role.OTHER_SPEECH),
    Entry("", (GARBAGE,), role=Role.OTHER_TALK),
]
_ASIDE_VARIANTS = 4
# Only an editing term tells a repair from other talk. The search goes back only where cut-offs
# have a cost, so they get one that nothing pays.
_SPOTTED_REPAIR_COSTS = {Role.EDITING: 18.0, Role.CUT_OFF: 1000.0}
_TURN_COSTS = {Role.TURN_END: 2.0, Role.OTHER_SPEECH: 6.0}
_ABANDONING_COST = 12.0


class Scope(Enum):
    """What a search allows besides one fluent sentence."""

    FLUENT = auto()
    REPAIRS = auto()  # and asides
    TURNS = auto()  # several, of which some may be no sentences
    SPOTTING = auto()  # any talk round the sentences


class CompiledGrammar:
    """The table and the pronunciation trees, which no option changes. Threads may share one."""

    def __init__(
        self, grammar: Grammar, pronunciations: Mapping[str, Sequence[Phonemes]], model: Model
    ) -> None:
        self.grammar, self._pronunciations, self.model = grammar, pronunciations, model
        self.productions = Productions(grammar)
        self.derivations = Derivations(self.productions)
        self.states = ParserStates(self.productions)
        self.trees = self.trees_of(self.productions.classes)

    @functools.cached_property
    def parser(self) -> TextParser:
        return TextParser(self.grammar)

    def trees_of(self, classes: Sequence[WordClass]) -> Trees:
        words = {word: None for members in classes for word, _ in members}
        sounds = {w: [(w,)] if w == GARBAGE else self._pronunciations[w] for w in words}
        others = [*gap_entries(self.model), *_BREAKS]
        return Trees.build(classes, sounds, others, self.model.unit_of)


class Searcher:
    """Searches a compiled grammar under one set of options. Threads may share one."""

    def __init__(self, compiled: CompiledGrammar, model: Model, options: Options) -> None:
        self.compiled, self.model, self.options = compiled, model, options
        self.hmms, self.beam = hmms_of(model, options), options.beam or model.tuning.beam
        self._predictors: dict[Scope, tuple[Predictor, Walkable]] = {}
        self._lock = threading.Lock()
        if options.asides:
            _ = self._spontaneous_trees  # A bad file fails now.

    def begin(self, scope: Scope, widening: float = 1) -> Search:
        """Return a search that has heard nothing yet."""
        (predictor, walked), options = self._predictor(scope), self.options
        beam = widening * self.beam
        if options.search == "frame" or scope is not Scope.FLUENT:
            return FrameSearch(predictor, walked, self.hmms, beam, options.most_tokens)
        beams = Beams(options.global_beam, options.local_beam, beam)
        return PhonemeSearch(predictor, self.hmms, beams)

    def lattice(self, frames: Frames, scope: Scope, widening: float = 1) -> Lattice:
        """Search all of a turn."""
        try:
            return _run(self.begin(scope, widening), frames)
        except ExplosionError:  # What earlier searches spent must not count against this one.
            self.compiled.states = self.compiled.states.fresh()
            return _run(self.begin(scope, widening), frames)

    def lattice_of_words(self, frames: Frames, words: Sequence[str]) -> Lattice:
        """Search, with no beam, for just this sentence of the grammar."""
        states = SentenceStates(self.compiled.states.fresh(), words)
        return self.lattice_of_states(frames, states, float("inf"))

    def lattice_of_states(self, frames: Frames, states: WordStates, beam: float) -> Lattice:
        """Search an automaton over some of the grammar's words."""
        trees = self.compiled.trees_of(states.classes)
        predictor = Predictor(states, trees, self._costs(Scope.FLUENT))
        search = FrameSearch(predictor, predictor, self.hmms, beam, self.options.most_tokens)
        return _run(search, frames)

    def _predictor(self, scope: Scope) -> tuple[Predictor, Walkable]:
        """Return the scope's predictor, afresh if its cache is full. Running searches go on."""
        with self._lock:
            states, known = self.compiled.states, self._predictors.get(scope)
            if states.is_full(len(known[0]) if known else 0):
                states = self.compiled.states = states.fresh()
            if known is None or known[0].states is not states:
                costs = self._costs(scope)
                trees = (
                    self._spontaneous_trees if Role.EDITING in costs.roles else self.compiled.trees
                )
                predictor = Predictor(states, trees, costs)
                self._predictors[scope] = predictor, with_shared_beginnings(predictor)
            return self._predictors[scope]

    def _costs(self, scope: Scope) -> Costs:
        options, has_pause = self.options, self.compiled.productions.has_pause
        roles = gap_costs(options, has_pause)
        if scope is Scope.SPOTTING:
            roles[Role.OTHER_TALK] = roles.get(Role.GAP, 0.0) + 1  # so that a pause stays one
            roles |= _SPOTTED_REPAIR_COSTS if options.repairs else {}
        elif scope is not Scope.FLUENT:
            roles |= _TURN_COSTS if scope is Scope.TURNS else {}
            roles[Role.ABANDONING] = _ABANDONING_COST
            roles |= _repair_costs(options) if options.repairs else {}
        return Costs(self.model.tuning.word_cost, roles, options.strict_pauses and not has_pause)

    @functools.cached_property
    def _spontaneous_trees(self) -> Trees:
        asides, model = load_asides(self.model.language, self.options.asides), self.compiled.model
        more = _aside_trees(asides, model)
        return self.compiled.trees + more if more else self.compiled.trees


@functools.lru_cache(8)
def _aside_trees(asides: Asides, model: Model) -> Trees | None:
    """Return the trees of the asides that the model can pronounce, if there are any."""
    source = asides.grammar
    lexicon = model.lexicon(source.lexicons, source.pronunciations)
    usable = sound_out(source.words(), lexicon, model.topologies).usable
    sounds = {word: model.variants(variants) for word, variants in usable.items()}
    entries = [
        Entry(" ".join(words), sound, role=role)
        for role, listed in asides.phrases.items()
        for words in listed
        for sound in concatenate(sounds.get(word, ()) for word in words)[:_ASIDE_VARIANTS]
    ]
    return Trees.build([], {}, entries, model.unit_of) if entries else None


def _run(search: Search, frames: Frames) -> Lattice:
    search.advance(frames.emissions)
    return search.lattice()


def _repair_costs(options: Options) -> dict[Role, float]:
    aside, repair = options.aside_cost, options.repair_cost
    return {
        Role.OPENING: aside,
        Role.CLOSING: aside,
        Role.HESITATION: aside + 1,
        Role.CANCELLING: aside,
        Role.EDITING: repair,
        Role.INTERRUPTION: repair,
        Role.CUT_OFF: 2.0,
    }
