import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from eval.scenes import Batches, Rooms, Source
from recognizer import HybridTraining, Options, Recognizer, RecognizerError, evaluate, train
from recognizer.acoustic.folder import load_model, save_model
from recognizer.acoustic.gmm import Mixture
from recognizer.acoustic.graphs import Layout
from recognizer.training.augment import Surroundings, phrase
from recognizer.training.clips import Clip, Inventory, hybrid_model
from tests.networks import tiny_encoder

TONES = {"lo": 300, "mid": 900, "hi": 2500}
LEXICON = {"kumo": "lo hi", "zeb": "mid lo", "wix": "hi mid"}


@pytest.fixture(scope="module")
def whistled(tmp_path_factory):
    """A synthetic language whose phonemes are tones: train.tsv, test.tsv, words.dict, g.rules."""
    folder, rng = tmp_path_factory.mktemp("whistled"), np.random.default_rng(0)
    rows = []
    for number in range(40):
        words = rng.choice(list(LEXICON), rng.integers(1, 4))
        pieces = [np.zeros(3000)]
        for word in words:
            for phoneme in LEXICON[word].split():
                time = np.arange(rng.integers(1500, 3000)) / 16000
                pieces.append(0.3 * np.sin(2 * np.pi * TONES[phoneme] * time))
            pieces.append(np.zeros(rng.integers(1000, 3000)))
        samples = np.concatenate(pieces)
        soundfile.write(folder / f"{number}.wav", rng.normal(samples, 0.003), 16000)
        rows.append(f"{number}.wav\t{' '.join(words)}")
    extra = ["0.wav\tunheardof", "missing.wav\tzeb"]
    (folder / "train.tsv").write_text("\n".join(["audio\ttext", *rows[:30], *extra]))
    (folder / "test.tsv").write_text("\n".join(["audio\ttext", *rows[30:]]))
    (folder / "words.dict").write_text("\n".join(f"{w} {p}" for w, p in LEXICON.items()))
    (folder / "g.rules").write_text("(<S> <--> ((:repeat 1-5 (:or kumo zeb wix))))")
    return folder


def accuracy(folder, model):
    options = Options(reject=False)
    recognizer = Recognizer(
        folder / "g.rules", model, lexicon=folder / "words.dict", options=options
    )
    return evaluate(recognizer, folder / "test.tsv").ranks()[0]


def test_a_new_language_is_learnt_from_a_flat_start(whistled, tmp_path, hmmlearn):
    trained = train(
        whistled / "train.tsv", tmp_path, lexicon=[whistled / "words.dict"], components=2
    )
    assert (trained.corpus.unpronounceable, len(trained.failures)) == (1, 1)
    assert (trained.model.scorer.frame_seconds, set(trained.model.topologies)) == (0.009, {*TONES})
    assert accuracy(whistled, tmp_path) == 100


def test_a_network_is_trained_for_a_new_language_and_then_adapted(whistled, tmp_path, hmmlearn):
    pytest.importorskip("torch", reason="needs the `train` extra")
    from eval.trainer import new_network

    inventory, base = Inventory.of(load_model("en-gmm")), str(tmp_path / "base")
    weights = new_network(tiny_encoder(64), Layout((0, 1), 1), inventory.size).weights()
    model = hybrid_model(weights, np.ones(inventory.size), Layout((0, 1), 1), inventory)
    save_model(replace(model, tuning=load_model("en").tuning), tmp_path / "base")
    for name in ("new", "adapted"):
        hybrid, lexicon = HybridTraining(base, passes=1), [whistled / "words.dict"]
        train(whistled / "train.tsv", tmp_path / name, lexicon=lexicon, components=2, hybrid=hybrid)
        base = str(tmp_path / name)
        assert accuracy(whistled, base) >= 90


def test_a_manifest_without_pronunciations_is_refused(whistled, tmp_path, hmmlearn):
    with pytest.raises(RecognizerError, match=r"train\.tsv: .*--lexicon"):
        train(whistled / "train.tsv", tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_without_hmmlearn_train_says_what_to_install(whistled, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "hmmlearn", None)
    with pytest.raises(RecognizerError, match="pip install hmmlearn"):
        train(whistled / "train.tsv", tmp_path / "model")


def test_segments_are_estimated_as_hmmlearn_does_one_by_one(hmmlearn):
    from recognizer.training.gmm import Phone, reestimate

    rng = np.random.default_rng(0)
    centres = np.array([[-9.0, 0], [0, 9], [9, 0]])
    segments = [rng.normal(np.repeat(centres, rng.integers(2, 9, 3), axis=0)) for _ in range(40)]
    start = Phone(
        [Mixture(np.ones(1), c[None] + 1, np.ones((1, 2))) for c in centres], np.full(3, 0.5)
    )
    phone = reestimate(start, segments, np.zeros(2), rounds=3)
    plain = hmmlearn.GaussianHMM(3, n_iter=3, init_params="", covars_prior=0)
    plain.startprob_, plain.means_, plain.covars_ = np.eye(3)[0], centres + 1, np.ones((3, 2))
    plain.transmat_ = np.array([[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]])
    plain.fit(np.concatenate(segments), list(map(len, segments)))
    assert np.vstack([m.means for m in phone.mixtures]) == pytest.approx(plain.means_, abs=1e-3)
    assert phone.stay[:2] == pytest.approx(np.diag(plain.transmat_)[:2], abs=1e-3)
    last_frames = sum((segment[:, 0] > 4.5).sum() for segment in segments)
    assert phone.stay[2] == pytest.approx(1 - len(segments) / last_frames, abs=1e-3)


def hissed_word():
    labels = np.repeat([0, 20, 0], [30, 40, 30]).astype(np.int16)
    hiss = np.random.default_rng(0).normal(0, 3000, 160 * len(labels))
    return Clip(
        (hiss * np.repeat(labels > 0, 160)).astype(np.int16),
        labels,
        np.array([[30, 70]]),
        ("hiss",),
    )


HISSING = Source([hissed_word()])
NOISES = [np.random.default_rng(1).normal(size=9000).astype("f4")]


def plain_scene(source, frames, random):
    return Surroundings(NOISES).surround(phrase(source.draw, frames, random), random)


@pytest.mark.parametrize(
    "scene", [plain_scene, Rooms(NOISES, [np.logspace(0, -9, 900)], 0.2, 0.5).scene]
)
def test_a_scenes_labels_move_with_its_sound(scene):
    correlations = []
    for seed in range(30):
        mel, (_, marks, words, texts) = scene(HISSING, 400, np.random.default_rng(seed))
        assert (mel.shape, marks.shape, np.isfinite(mel).all()) == ((80, 400), (400,), True)
        spoken = [marks[first:end].all() for first, end in words]
        assert all(spoken) and texts == ("hiss",) * len(words)
        level = mel.mean(axis=0) - mel.mean()
        correlations.append([level @ np.roll(marks, lag) for lag in range(-10, 11)])
    assert abs(np.sum(correlations, axis=0).argmax() - 10) <= 2


def test_a_trainer_that_is_stopped_resumes_to_the_same_weights(tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="needs the `train` extra")
    from eval import trainer as recipe

    class Stopping(Batches):
        def __getitem__(self, number):
            if number == 5:
                raise KeyboardInterrupt
            return super().__getitem__(number)

    def trained(kind, checkpoint):
        inventory = Inventory.of(load_model("en-gmm"))
        trainer = recipe.JointTrainer(tiny_encoder(64), Layout((0, 1), 1), [inventory])
        stage = recipe.Stage(range(7), (1e-3, 0), sequence=0.5)
        trainer.fit(kind([HISSING], Rooms(NOISES, []), 2), stage, checkpoint)
        return trainer.export(0)

    monkeypatch.setattr(recipe, "_CHECKPOINT_EVERY", 2)
    weights, counts = trained(Batches, None)
    with pytest.raises(KeyboardInterrupt):
        trained(Stopping, tmp_path / "checkpoint")
    assert (tmp_path / "checkpoint").exists()
    resumed, resumed_counts = trained(Batches, tmp_path / "checkpoint")
    assert np.array_equal(resumed_counts, counts)
    assert [name for name in weights if not np.array_equal(resumed[name], weights[name])] == []
    assert not np.array_equal(weights["conv1.weight"], tiny_encoder(64)["conv1.weight"])
