"""CTC scores, held against the textbook's forced alignment."""

import itertools
import json
import random
from pathlib import Path

import numpy as np
import pytest

from recognizer import Options, Recognizer, StoredScores, align, evaluate
from recognizer.acoustic.tokens import read_tokens
from recognizer.cli import app
from recognizer.errors import RecognizerError
from tests.references import grammar_of

PLAIN = Options(
    word_cost=0.0, pause_cost=0.0, beam=1e4, repairs=False, fillers=False, reject=False, n_best=30
)
GERMAN = """#JSGF V1.0 UTF-8 de;
grammar licht;
public <befehl> = mach das licht (in der küche | im flur | im saal) {ort} (an | aus) {zustand};
"""
LETTERS = ["_", "|", *"acdefhiklmnrstuü"]


def forced_alignment(scores, labels):
    """Viterbi over the labels with blanks between them (Graves et al.), with the blank 0.

    Return the best score, and the frame at which each label begins.
    """
    row = [0, *(each for label in labels for each in (label, 0))]
    best = {n: (scores[0][row[n]], [n]) for n in (0, 1)}
    for frame in scores[1:]:
        before, best = best, {}
        for n, label in enumerate(row):
            sources = [n, n - 1] + [n - 2] * (n > 1 and label != row[n - 2])
            if offers := [before[source] for source in sources if source in before]:
                score, path = max(offers)
                best[n] = score + frame[label], [*path, n]
    score, path = max(best.get(n, (-np.inf, [])) for n in (len(row) - 1, len(row) - 2))
    return score, [path.index(n) for n in range(1, len(row), 2) if path]


def spelled(text, tokens=LETTERS, certainty=12.0):
    """Constructed logits: each letter for a frame, and then a blank."""
    frames = "__" + "".join(f"{letter}_" for letter in text.replace(" ", "|")) + "__"
    return certainty * np.array([[token == frame for token in tokens] for frame in frames])


def random_case(seed, columns):
    rng = random.Random(seed)
    words = sorted({"".join(rng.choices("abc", k=rng.randint(1, 3))) for _ in range(3)})
    logits = np.random.default_rng(seed).normal(size=(rng.randint(10, 13), columns))
    scores = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    return words, scores


@pytest.mark.parametrize("search", ["frame", "phoneme"])
def test_scores_and_times_are_those_of_forced_alignment(search):
    tokens, checked = ["_", "|", *"abc"], 0
    for seed in range(12):
        words, scores = random_case(seed, len(tokens))
        scores[:, 1] -= 8  # so that no alignment gains by a gap token that the text lacks
        scores[np.random.default_rng(seed).integers(4, 7), 1] += 8
        scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
        grammar = grammar_of(S="W W", W=" | ".join(words))
        options = Options(**vars(PLAIN) | {"search": search, "global_beam": 10**6})
        listed = Recognizer(grammar, StoredScores(tokens), options=options).decode(scores)
        expected = {
            " ".join(pair): forced_alignment(scores, list(map(tokens.index, "|".join(pair))))
            for pair in itertools.product(words, repeat=2)
        }
        best = max(expected, key=expected.get)
        assert listed.best.text == best
        assert listed.best.scores.acoustic == pytest.approx(expected[best][0], abs=1e-3)
        second = expected[best][1][best.index(" ") + 1]
        assert listed.best.words[1].start == pytest.approx(0.02 * second)
        checked += len(listed.hypotheses)
    assert checked > 50


def test_a_double_letter_needs_a_blank_between():
    recognizer = Recognizer(grammar_of(S="saal | sal"), StoredScores(LETTERS))
    for frames, word in (("_saaal_", "sal"), ("_sa_al_", "saal")):
        logits = 12.0 * np.array([[token == frame for token in LETTERS] for frame in frames])
        assert recognizer.decode(logits).best.text == word


@pytest.fixture
def german(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("licht.gram").write_text(GERMAN, encoding="utf-8")
    Path("tokens.txt").write_text("\n".join(LETTERS), encoding="utf-8")
    return Recognizer("licht.gram", StoredScores("tokens.txt"))


def test_letters_need_no_dictionary(german):
    result = german.decode(spelled("mach das licht in der küche aus"))
    assert result.accepted
    assert result.best.slots == {"ort": "in der küche", "zustand": "aus"}


def test_other_speech_is_rejected_and_a_correction_is_followed(german):
    for other in ("im keller an", "nie im flur an", "im flur", "im flur an ich suche die katie"):
        assert not german.decode(spelled(f"mach das licht {other}")).accepted, other
    assert german.decode(spelled("ich suche die katie")).reason == "unknown-speech"
    assert german.decode(spelled("")).reason == "no-speech"
    parts = map(spelled, ("mach das licht im flur ", "", "", "im saal an"))
    result = german.decode(np.vstack(list(parts)))
    assert result.accepted
    assert result.best.text == "mach das licht im saal an"
    assert [each.kind for each in result.best.skipped] == ["repair"]


def test_any_form_of_the_scores_gives_one_result(german):
    logits = spelled("mach das licht im flur an")
    logs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    forms = logs, np.exp(logs), logs[None], logs.T, logs.astype("f2")
    expected = german.decode(logits).best
    for best in (german.decode(form).best for form in forms):
        assert best.text == expected.text
        assert best.score == pytest.approx(expected.score, abs=0.01)


def test_phonemes_go_through_a_dictionary(tmp_path):
    (tmp_path / "own.dict").write_text("eins a n s\nzwei ts v a\n")
    tokens = ["<blank>", "a", "n", "s", "ts", "v"]
    logits = 12.0 * np.eye(len(tokens))[[0, 4, 0, 5, 1, 0]]
    grammar = grammar_of(S="eins | zwei")
    recognizer = Recognizer(grammar, StoredScores(tokens), lexicon=tmp_path / "own.dict")
    assert recognizer.decode(logits).best.text == "zwei"


def test_any_scorer_hears_audio():
    class Scorer:
        tokens, frame_seconds = LETTERS, 0.02

        def score(self, samples):
            said = spelled("mach das licht im saal aus")
            return np.vstack([said, *[said[:1]] * (len(samples) // 320 - len(said))])

    samples = Path(__file__).parents[2] / "samples" / "coffee.flac"
    assert Recognizer(GERMAN, Scorer()).decode(samples).best.slots["ort"] == "im saal"


def test_scores_go_to_no_other_model_and_have_no_prosody(german):
    hearing = german.hear(spelled("mach das licht im flur an"))
    assert Recognizer(german.grammar, StoredScores("tokens.txt")).decode(hearing).accepted
    other = Recognizer("en/digits", "en-gmm")
    for method in (other.decode, other.decode_turns):
        with pytest.raises(RecognizerError, match="another model"):
            method(hearing)
    with pytest.raises(RecognizerError, match="measured in sound"):
        german.prosody(hearing)


def test_a_manifest_of_scores_is_evaluated_reported_and_exported(german, capsys):
    texts = ["mach das licht im flur an", "mach das licht in der küche aus"]
    for number, text in enumerate(texts):
        np.save(f"{number}.npy", spelled(text))
    rows = "".join(f"{number}.npy\t{text}\n" for number, text in enumerate(texts))
    Path("test.tsv").write_text(f"audio\ttext\n{rows}", encoding="utf-8")
    assert [outcome.rank for outcome in evaluate(german, "test.tsv").outcomes] == [1, 1]
    for line in (
        "eval -g licht.gram --tokens tokens.txt test.tsv --run run --report run.html",
        "export run -f lattice -f ctm",
        "sweep -g licht.gram --tokens tokens.txt test.tsv --vary beam=10,30",
        "decode -g licht.gram --tokens tokens.txt --frame 0.04 --json 1.npy",
    ):
        capsys.readouterr()
        app(line.split(), standalone_mode=False)
    best = json.loads(capsys.readouterr().out)["hypotheses"][0]
    assert (best["text"], best["words"][0]["start"]) == (texts[1], 0.08)
    assert len(list(Path().rglob("*.lat"))) == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tokens.txt", "<blank>\r\n|\r\na\r\n\r\n"),
        ("tokens.txt", "<blank> 0\na 2\n| 1\n"),
        ("vocab.json", '{"a": 2, "<blank>": 0, "|": 1}'),
    ],
)
def test_token_lists_are_read_as_toolkits_save_them(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8-sig")
    assert read_tokens(tmp_path / name) == ["<blank>", "|", "a"]


def test_faults_are_named(german):
    with pytest.raises(RecognizerError, match="has 5 columns, but there are 18 tokens"):
        german.decode(np.zeros((9, 5)))
    with pytest.raises(RecognizerError, match="no number in frame 0"):
        german.decode(np.full((9, 18), np.nan))
    with pytest.raises(RecognizerError, match="zug"):
        Recognizer(grammar_of(S="zug"), StoredScores(LETTERS))


def test_a_network_in_a_folder_gives_its_own_logits(tmp_path):
    transformers = pytest.importorskip("transformers", reason="needs the extra `ctc`")
    import torch

    from recognizer import load_model

    (tmp_path / "vocab.json").write_text('{"a": 0, "b": 1, "|": 2, "<unk>": 3, "<pad>": 4}')
    tokenizer = transformers.Wav2Vec2CTCTokenizer(str(tmp_path / "vocab.json"))
    features = transformers.Wav2Vec2FeatureExtractor(do_normalize=False)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.Wav2Vec2Config(vocab_size=5, pad_token_id=4, conv_dim=[8] * 7, **sizes)
    network = transformers.Wav2Vec2ForCTC(config).eval()
    for part in (tokenizer, features, network):
        part.save_pretrained(tmp_path)
    model = load_model(str(tmp_path))
    samples = np.random.default_rng(0).normal(size=16_000).astype("f4")
    with torch.inference_mode():
        logits = network(torch.tensor(np.pad(samples, (0, 320)))[None]).logits[0]
    assert model.scorer.tokens == ["<blank>", "a", "b", "|", "<unk>"]
    assert model.scorer.frame_seconds == 0.02
    expected = logits.log_softmax(1).numpy()[:, [4, 0, 1, 2, 3]]
    np.testing.assert_allclose(model.hear(samples)[0], expected, atol=1e-4)


def test_a_network_s_frame_is_measured_exactly(tmp_path):
    """Parakeet gives 13 frames for one second and 26 for two, and each lasts 80 ms."""
    transformers = pytest.importorskip("transformers", reason="needs the extra `ctc`")
    from recognizer import load_model

    (tmp_path / "vocab.json").write_text('{"<unk>": 0, "a": 1, "|": 2, "<pad>": 3}')
    tokenizer = transformers.Wav2Vec2CTCTokenizer(str(tmp_path / "vocab.json"))
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 16, "subsampling_conv_channels": 4}
    config = transformers.ParakeetCTCConfig(vocab_size=4, pad_token_id=3, encoder_config=sizes)
    network = transformers.ParakeetForCTC(config)
    for part in (tokenizer, transformers.ParakeetFeatureExtractor(), network):
        part.save_pretrained(tmp_path)
    model = load_model(str(tmp_path))
    assert model.scorer.frame_seconds == 0.08
    assert len(model.hear(np.random.default_rng(0).normal(size=64_000).astype("f4"))[0]) == 50
    assert model.lag == 0.065


def test_a_known_network_s_lag_is_taken_off_but_for_the_end_before_a_pause():
    known = ["_", "|", *"ETAONIHSRDLUMWCFGYPBVK'XJQZ"]
    times = []
    for tokens in (known, [*known[:2], *sorted(known[2:])]):
        silence = spelled("", tokens)
        logits = np.vstack([*[silence] * 5, spelled("LIGHT ON", tokens), *[silence] * 5])
        heard = Recognizer(grammar_of(S="light on"), StoredScores(tokens)).decode(logits).best
        timed = align(logits, "light on", StoredScores(tokens))
        for result in (heard, timed):
            assert all(start < end for start, end, _ in result.tiers()["phones"])
            times.append([t for word in result.words for t in (word.start, word.end)])
    assert times[0] == times[1] == pytest.approx([0.375, 0.615, 0.615, times[2][3]])
    assert times[2][:3] == times[3][:3] == pytest.approx([0.44, 0.68, 0.68])


def test_a_lag_puts_no_word_before_the_recording():
    tokens = ["_", "|", *"ETAONIHSRDLU"]
    timed = align(spelled("TO", tokens)[2:], "to", StoredScores(tokens))
    assert timed.words[0].start == 0
    assert all(start < end for start, end, _ in timed.tiers()["phones"])
