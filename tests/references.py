"""Random grammars, and slow, plain references to hold the product against."""

import math
import random

import numpy as np

from recognizer.acoustic.hmms import left_to_right
from recognizer.acoustic.model import Model, Tuning
from recognizer.decoding.compiled import CompiledGrammar
from recognizer.decoding.decoder import Decoder
from recognizer.decoding.hearing import Hearing, ScoredPhrase
from recognizer.grammar import Alternative, Grammar, Pause, Reference, Rule, Word
from recognizer.turns.endpointer import single_result, single_turn

PAUSE = "<pause>"


def grammar_of(**rules):
    """grammar_of(S="a S b | "): a name in capitals is a rule, and the first is the start."""

    def symbol(name):
        return Pause() if name == PAUSE else Reference(name) if name in rules else Word(name)

    def rule(name, text):
        sides = (tuple(map(symbol, side.split())) for side in text.split("|"))
        return Rule(name, tuple(map(Alternative, sides)))

    return Grammar({name: rule(name, text) for name, text in rules.items()}, (next(iter(rules)),))


def random_grammar(seed, words="abc", pauses=False):
    """A few weighted rules that may be empty, cyclic, ambiguous, recursive or unproductive."""
    rng = random.Random(seed)
    names = "SABC"[: rng.randint(1, 4)]
    symbols = [*map(Word, words), *map(Reference, names), *[Pause()] * pauses]

    def alternative():
        length = rng.choice([0, 1, 1, 2, 2, 2, 3])
        return Alternative(tuple(rng.choices(symbols, k=length)), rng.uniform(0.2, 3))

    rules = {n: Rule(n, tuple(alternative() for _ in range(rng.randint(2, 4)))) for n in names}
    return Grammar(rules, ("S",))


def sentences(grammar, longest):
    """Enumerate the sentences of up to `longest` terminals, each with its best log weight."""
    productive = productive_alternatives(grammar)
    found = {name: {} for name in grammar.rules}
    changed = True
    while changed:
        changed = False
        for name, alternatives in productive.items():
            for alternative in alternatives:
                strings = {(): math.log(alternative.weight / sum(a.weight for a in alternatives))}
                for symbol in alternative.symbols:
                    strings = _concatenate(strings, _strings(symbol, found), longest)
                for string, weight in strings.items():
                    if weight > found[name].get(string, -math.inf) + 1e-9:
                        found[name][string], changed = weight, True
    return found[grammar.starts[0]]


def prefixes(grammar, longest):
    """Enumerate how sentences begin: each cut off after `longest` terminals."""
    found = {name: {} for name in grammar.rules}
    size = -1
    while size < (size := sum(map(len, found.values()))):
        for name, rule in grammar.rules.items():
            for alternative in rule.alternatives:
                strings = {()}
                for symbol in alternative.symbols:
                    strings = {(a + b)[:longest] for a in strings for b in _strings(symbol, found)}
                found[name] |= dict.fromkeys(strings, 0.0)
    return set(found[grammar.starts[0]])


def productive_alternatives(grammar):
    productive = {}
    for _ in range(len(grammar.rules) + 1):
        productive = {
            name: [
                alternative
                for alternative in rule.alternatives
                if all(productive.get(s.name) for s in alternative.symbols if type(s) is Reference)
            ]
            for name, rule in grammar.rules.items()
        }
    return productive


def _strings(symbol, found):
    if isinstance(symbol, Reference):
        return found[symbol.name]
    return {(symbol.text if isinstance(symbol, Word) else PAUSE,): 0.0}


def _concatenate(heads, tails, longest):
    joined, shortest_first = {}, sorted(tails.items(), key=lambda each: len(each[0]))
    for head, weight in heads.items():
        for tail, more in shortest_first:
            if len(head) + len(tail) > longest:
                break
            joined[head + tail] = max(weight + more, joined.get(head + tail, -math.inf))
    return joined


class PlantedScores:
    frame_seconds = 0.009


def toy_model(phonemes, states=2, language=None):
    """A model for planted scores: `states` columns for each phoneme, then one for the pause."""
    stay = np.linspace(0.4, 0.7, states)
    topologies = {
        phoneme: left_to_right(range(number * states, (number + 1) * states), stay)
        for number, phoneme in enumerate(phonemes)
    }
    tuning = Tuning(scale=1.0, word_cost=0.0, beam=200.0)
    return Model(PlantedScores(), topologies, [len(phonemes) * states], language, tuning)


def plant(model, *stretches, miss=-30.0):
    """Return scores in which only these (phoneme, frames) stretches fit."""
    rows = []
    for phoneme, frames in stretches:
        row = np.full(model.pause_columns[0] + 1, miss, np.float32)
        row[
            model.pause_columns if phoneme == PAUSE else list(model.topologies[phoneme].columns)
        ] = 0
        rows += [row] * frames
    return np.array(rows)


def heard(model, scores):
    """Return planted scores as the hearing of one phrase."""
    samples = np.zeros(round(len(scores) * model.scorer.frame_seconds * 16000), np.float32)
    return Hearing(
        [ScoredPhrase(0, samples, scores, np.zeros(len(scores)))], 0, len(samples), model
    )


class _Decoder(Decoder):
    decode, turn = single_result, single_turn


def decoder_of(grammar, lexicon, model, options, *rescorers):
    return _Decoder(CompiledGrammar(grammar, lexicon, model), model, options, rescorers)


def symbols_of(grammar):
    """The symbols in the order written, but not those of the long lists."""
    return [s for rule in grammar.rules.values() for each in rule.unlisted for s in each.symbols]
