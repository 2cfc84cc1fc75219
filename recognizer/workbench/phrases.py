"""The interpausal phrases of a parsed text."""

from recognizer.grammar import Pause, Tree, Word
from recognizer.predictor.parser import TextParser
from recognizer.predictor.parses import PAUSE_TEXT, terminal_of


def interpausal_phrases(parser: TextParser, tree: Tree) -> list[list[str]]:
    """Divide a sentence at its pauses or, if it has none, wherever the grammar lets one stand."""
    leaves = [node for node in tree.walk() if isinstance(node, Word | Pause)]
    spoken = list(map(_terminal, leaves))
    written = iter(tree.words())
    phrases: list[list[str]] = [[]]
    for word in spoken if PAUSE_TEXT in spoken else _with_pauses(parser, spoken):
        if word == PAUSE_TEXT:
            phrases.append([])
        else:
            phrases[-1].append(next(written))
    return [phrase for phrase in phrases if phrase]


def _terminal(leaf: Word | Pause) -> str:
    return PAUSE_TEXT if isinstance(leaf, Pause) else terminal_of(leaf)


def _with_pauses(parser: TextParser, words: list[str]) -> list[str]:
    """Put in each pause, from left to right, after which the sentence can still be finished."""
    verdicts: dict[tuple[int, int], bool] = {}

    def can_finish(state: int | None, at: int) -> bool:
        passed = []
        while state is not None and (state, at) not in verdicts and at < len(words):
            passed.append((state, at))
            state, at = parser.after(state, words[at]), at + 1
        verdict = state is not None and verdicts.get((state, at), parser.is_final(state))
        verdicts.update(dict.fromkeys(passed, verdict))
        return verdict

    spoken = []
    state: int | None = 0
    for at, word in enumerate(words):
        if state is not None and can_finish(paused := parser.after(state, PAUSE_TEXT), at):
            spoken.append(PAUSE_TEXT)
            state = paused
        assert state is not None
        spoken.append(word)
        state = parser.after(state, word)
    return spoken
