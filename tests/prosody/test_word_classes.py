import pytest

from recognizer.prosody.word_classes import last_form, word_classes

CLASSES = (
    *("noun", "verb", "adjective", "adverb", "number", "pronoun", "determiner", "preposition"),
    *("conjunction", "subordinator", "auxiliary", "particle", "interjection"),
)


@pytest.mark.parametrize(
    ("language", "text", "classes"),
    [
        (
            "en",
            "I want to book a large table",
            "pronoun verb particle verb determiner adjective noun",
        ),
        ("en-US", "THE DOGS BARKED LOUDLY AND", "determiner noun verb adverb conjunction"),
        ("en", "we didn’t walk for 20 minutes", "pronoun auxiliary verb preposition number noun"),
        ("en", "a walk to town", "determiner noun preposition noun"),
        (
            "de",
            "Der Hund bellt weil er kann",
            "determiner noun verb subordinator pronoun auxiliary",
        ),
        ("ja", "トム は 駅 まで 歩き ます", "noun particle noun preposition verb auxiliary"),
        ("ja", "kaigi no aNnaisyo wa desu", "noun preposition noun particle auxiliary"),
        (None, "the 3", "noun number"),
    ],
)
def test_sentences(language, text, classes):
    assert word_classes(text.split(), language) == classes.split()


def test_a_japanese_phrase_ends_alike_in_every_script():
    assert len({last_form(w, "ja") for w in ("会議は", "かいぎは", "kaigiwa", "は", "wa")}) == 1


@pytest.mark.parametrize("language", ["en", "ja", "de"])
def test_any_word_has_a_class(language):
    words = ["", "'", "s", "ー", "々", "x" * 500, "😀", "to"]
    classes = word_classes(words, language)
    assert len(classes) == len(words)
    assert set(classes) <= set(CLASSES)
