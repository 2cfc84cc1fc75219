"""From a file of lists and a manifest to a stored run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from recognizer.errors import ManifestError
from recognizer.evaluation.foreign.lists import NBest, read_lists
from recognizer.evaluation.foreign.recordings import Recordings
from recognizer.evaluation.journal import write_run
from recognizer.evaluation.judging import judge, judge_texts
from recognizer.evaluation.matching import spoken
from recognizer.evaluation.measures import RANKS
from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.stored import Run, Settings
from recognizer.grammar import Grammar
from recognizer.manifest import Utterance, read_manifest
from recognizer.predictor.parser import TextParser
from recognizer.predictor.voicing import lexicon_of
from recognizer.progress import messages, track
from recognizer.pronunciation import Lexicon, language_of
from recognizer.search.results import Hypothesis


def score_lists(
    lists: Path,
    manifest: Path,
    folder: Path,
    *,
    grammar: Grammar | None = None,
    lexicons: Sequence[Path] = (),
    allow_missing: bool = False,
    overwrite: bool = False,
) -> Run:
    """Judge the lists, and store them as a run. A `grammar` fills their slots."""
    utterances = read_manifest(manifest.absolute())
    _check_references(manifest, utterances, grammar)
    listed = _paired(lists, utterances, allow_missing)
    if grammar:
        judging = _Judge(lexicon_of(grammar, lexicons), TextParser(grammar, lexicons))
    else:
        words = (word for each in listed for text in each.texts[:1] for word in text.split())
        judging = _Judge(Lexicon(language_of(words), lexicons), None)
    depth = max(RANKS, *(len(each.texts) for each in listed))
    settings = Settings(lists.stem, manifest.absolute(), depth, judging.lexicon.language)
    outcomes = map(judging.outcome, utterances, listed)
    return write_run(folder, settings, track(outcomes, "Scoring", len(listed)), overwrite)


def _check_references(manifest: Path, utterances: list[Utterance], grammar: Grammar | None) -> None:
    by_slots = any(u.slots is not None and not (u.text or u.phones) for u in utterances)
    if by_slots and grammar is None:
        raise ManifestError(f"{manifest}: its references are slots; name a grammar to fill them")
    if not by_slots and not any(u.text or u.phones for u in utterances):
        raise ManifestError(f"{manifest}: scoring needs a `text`, `phones` or `slots` column")


def _paired(path: Path, utterances: list[Utterance], allow_missing: bool) -> list[NBest]:
    """Return each utterance's list."""
    recordings = Recordings(utterances)
    lists, strangers = read_lists(path, recordings)
    missing = [
        u.name for u, n in zip(utterances, recordings.numbers, strict=True) if n not in lists
    ]
    if not lists:
        raise ManifestError(
            f"{path}: no list is for a recording of the manifest, whose first is '{missing[0]}'"
        )
    if strangers:
        messages.print(
            f"{path}: the manifest lacks {len(strangers)} of these, such as '{min(strangers)}'"
        )
    if missing and not allow_missing:
        raise ManifestError(
            f"{path}: there is no list for {len(missing)} of the recordings, such as "
            f"'{missing[0]}'; --allow-missing counts them as rejected"
        )
    return [lists.get(number, NBest((), False)) for number in recordings.numbers]


@dataclass(frozen=True)
class _Judge:
    lexicon: Lexicon
    parser: TextParser | None

    def outcome(self, utterance: Utterance, listed: NBest) -> Outcome:
        plain = judge_texts(utterance, listed.texts, self.lexicon)
        if plain.result is None or (self.parser is None and listed.accepted):
            return plain
        hypotheses = tuple(map(self._parsed, plain.hypotheses))
        result = replace(plain.result, accepted=listed.accepted, hypotheses=hypotheses)
        outcome = judge(utterance, result, self.lexicon)
        return outcome if self.parser else replace(outcome, slots_right=None)

    def _parsed(self, hypothesis: Hypothesis) -> Hypothesis:
        """Parse the text as it is written, or else without its marks and punctuation."""
        if self.parser:
            for text in (hypothesis.text, " ".join(spoken(hypothesis.text))):
                if (parse := self.parser.parse(text)).tree:
                    return replace(hypothesis, slots=parse.slots)
        return hypothesis
