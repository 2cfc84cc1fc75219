"""The recordings of ja-sentences and the rule sets, under each condition that is compared."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from eval.paper.splicing import joints, with_pauses
from eval.tasks import outcomes
from recognizer.api import Recognizer
from recognizer.decoding.hearing import Hearing
from recognizer.errors import RecognizerError
from recognizer.evaluation.experiment import Evaluation
from recognizer.grammar import Grammar, Pause, load_grammar
from recognizer.manifest import Utterance, read_references
from recognizer.options import Options
from recognizer.results import Interval
from recognizer.runtime.progress import track

# The folder that the rules in real/ include theirs from.
CORPUS = Path(__file__).parents[3] / "shared/data/ja-sentences"
_EXTENSIONS = Path(__file__).with_name("real")
_LEXICON = CORPUS / "words.dict"
_ALIGNER = "ja"
_LONGEST_SECONDS = 60
_DITHER = 1e-7

# Under each recording's name:
Speech = dict[str, Hearing]
Joints = dict[str, list[Interval]]


def rule_set(name: str) -> Grammar:
    """Load Bunsetsu, Pause, Emphasis or Turn."""
    extended = name in ("Emphasis", "Turn")
    path = _EXTENSIONS / f"{name.lower()}.rules" if extended else CORPUS / "phrases.rules"
    grammar = load_grammar(str(path))
    return with_forced_pauses(grammar) if name == "Bunsetsu" else grammar


def with_forced_pauses(grammar: Grammar) -> Grammar:
    """Drop the rule that lets a phrase run on into the next."""
    rule = grammar.rules["phrase-pau"]
    paused = tuple(each for each in rule.alternatives if Pause() in each.symbols)
    return replace(grammar, rules={**grammar.rules, rule.name: replace(rule, alternatives=paused)})


class Recordings:
    """One part of the corpus, which one model scores once for all rule sets.

    A `dither` seeds noise far below the last bit of 16-bit sound. The int8 network magnifies any
    difference in rounding, so this shows how far the figures move for no reason.
    """

    def __init__(self, part: str, model: str, dither: int | None = None) -> None:
        self._utterances = read_references(CORPUS / f"{part}.tsv")
        self._samples = {u.name: u.samples(_LONGEST_SECONDS) for u in self._utterances}
        if dither is not None:
            noise = np.random.default_rng(dither).standard_normal
            for name, samples in self._samples.items():
                self._samples[name] = samples + _DITHER * noise(len(samples), np.float32)
        self._recognizer = Recognizer(rule_set("Pause"), model, lexicon=_LEXICON)

    def joints(self) -> Joints:
        """Find the bunsetsu by the reference's parse, and time them by forced alignment."""
        aligner = Recognizer(rule_set("Pause"), _ALIGNER, lexicon=_LEXICON)

        def joints_of(utterance: Utterance) -> list[Interval]:
            text = utterance.text or ""
            if not (tree := aligner.text_parser.parse(text).tree):
                raise RecognizerError(f"{utterance.name}: the rules don't cover '{text}'")
            return joints(tree, aligner.align(self._samples[utterance.name], text).words)

        return {u.name: joints_of(u) for u in track(self._utterances, "Aligning", len(self))}

    def heard(self, at: Joints | None = None, seconds: float = 0) -> Speech:
        """Score the recordings as they were read, or with pauses spliced in."""
        return {
            name: self._recognizer.hear(with_pauses(samples, at[name], seconds) if at else samples)
            for name, samples in track(self._samples.items(), "Scoring", len(self))
        }

    def decode(self, speech: Speech, grammar: Grammar, options: Options) -> Evaluation:
        recognizer = Recognizer(grammar, self._recognizer.model, lexicon=_LEXICON, options=options)
        running = outcomes(recognizer, self._utterances, 1, lambda u: speech[u.name], causes=True)
        evaluation = Evaluation(list(track(running, "Decoding", len(self))))
        if evaluation.failures:
            raise evaluation.failures[0]
        return evaluation

    def __len__(self) -> int:
        return len(self._utterances)
