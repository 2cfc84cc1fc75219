"""ARPA language models that rescore, the texts that `learn` reads, and dictionaries in IPA."""

import json
import random
from pathlib import Path

from recognizer import Options, Recognizer, learn, load_grammar
from recognizer.grammar import Word
from recognizer.predictor.language import Language
from recognizer.pronunciation import Lexicon, pronounce_all
from recognizer.pronunciation.ipa import IN_ENGLISH
from recognizer.pronunciation.lexicon import OWN_PHONEMES, IpaLexicon
from tests.fuzz.damage import damage
from tests.fuzz.samples import BIGRAMS, GRAMMAR, check_result, hearing, model

_LOOP = "(<s> <--> (:repeat 1- (:or can i have a latte)))"
_TEXTS = {
    "texts.txt": "# orders\nCan I have a latte?\ni'd like um a small no a large mocha <pause>\n",
    "set.csv": 'audio,text\na.wav,"Can I have a latte, please"\nb.wav,i\'d like a mocha\n',
    "set.jsonl": '{"audio": "a.wav", "text": "can i have a mocha with soy milk"}\n' * 2,
}
_IPA = [
    "# names\nGoethe /ˈɡøːtə/\nKönig\t/ˈkøːnɪç/, /ˈkøːnɪk/\nJean [ʒɑ̃] ~ [d͡ʒiːn]\n",
    'Names\nipa;word\nˈɡøːtə;Goethe\n"k ø n ɪ ç";König\nʒɑ̃;Jean\n',
]


def attempt_language_model(seed: int, folder: Path) -> None:
    (folder / "lm.arpa").write_bytes(damage(BIGRAMS, random.Random(seed)))
    recognizer = Recognizer(_LOOP, model("en-gmm"), options=Options(lm=str(folder / "lm.arpa")))
    result = recognizer.decode(hearing("en-gmm"))
    assert result.hypotheses, "a language model weighs sentences, and forbids none"
    check_result(result)


def attempt_learning(seed: int, folder: Path) -> None:
    rng = random.Random(seed)
    name, text = rng.choice(list(_TEXTS.items()))
    (folder / name).write_bytes(damage(text, rng))
    learned = learn(GRAMMAR, folder / name)
    json.dumps(learned.to_json(), allow_nan=False)
    learned.save(saved := folder / "learned.rules")
    assert Language(load_grammar(saved)).count() == Language(load_grammar(GRAMMAR)).count()


def attempt_ipa(seed: int, folder: Path) -> None:
    rng = random.Random(seed)
    (file := folder / "words.dict").write_bytes(damage(rng.choice(_IPA), rng))
    language = rng.choice(["en", "ja", "de"])
    lexicon = (Lexicon if language in OWN_PHONEMES else IpaLexicon)(language, [file])
    known = frozenset(OWN_PHONEMES.get(language, IN_ENGLISH))
    listed = [Word(word) for word in ("Goethe", "König", "Jean") if lexicon.pronounce(word)]
    for variants in pronounce_all(listed, lexicon, known).values():
        assert variants and all(each and known.issuperset(each) for each in variants)
