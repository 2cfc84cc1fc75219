import itertools
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import python_speech_features as psf

from recognizer.acoustic.features import FrontEnd
from recognizer.acoustic.folder import SHIPPED, load_model, save_model
from recognizer.errors import ModelError
from recognizer.evaluation.setups import model_checksum
from tests.disk import full_disk

NOISE = np.random.default_rng(0).normal(size=8000).astype(np.float32)


@pytest.mark.parametrize("name", sorted(p.parent.name for p in SHIPPED.glob("*/model.json")))
def test_a_shipped_model_is_saved_as_it_was_loaded(tmp_path, name):
    shipped = load_model(name)
    save_model(shipped, tmp_path / "copy")
    copy = load_model(tmp_path / "copy")
    assert np.array_equal(copy.scorer.score(NOISE), shipped.scorer.score(NOISE))
    np.testing.assert_equal(copy.hmms, shipped.hmms)
    for part in ("phonemes", "pause_columns", "language", "tuning", "calibration"):
        assert getattr(copy, part) == getattr(shipped, part)
    assert "Licence" in (SHIPPED / name / "README.md").read_text(encoding="utf-8")


def test_a_folder_of_format_1_opens_whole():
    model = load_model(Path(__file__).with_name("format-1"))
    assert (model.language, model.pause_columns, model.tuning.beam) == ("xx", [2], 12)
    assert np.diag(model.topologies["a"].transitions).tolist() == [0, 0.5, 0.75, 0]
    assert [mixture.means.mean() for mixture in model.scorer.mixtures] == [0, 1, 2]


def test_saving_never_overwrites(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ModelError, match="not empty"):
        save_model(load_model("en-gmm"), tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("model.json", None, "No such file"),
        ("model.json", lambda _: b"", "empty"),
        ("model.json", lambda content: content[:200], "damaged"),
        ("model.json", lambda _: b"[]", "damaged"),
        ("model.json", lambda c: c.replace(b'"format": ', b'"format": 9'), "upgrade"),
        ("model.json", lambda c: c.replace(b"[0, 1, 2]", b"[0, 1, 999]"), "columns"),
        ("weights.safetensors", None, "No such file"),
        ("weights.safetensors", lambda content: content[:-9], "damaged"),
    ],
)
def test_a_damaged_folder_is_named_with_its_cause(tmp_path, file, damage, cause):
    path = shutil.copytree(SHIPPED / "en-gmm", tmp_path / "model") / file
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(ModelError, match=cause) as caught:
        load_model(path.parent)
    assert str(path.parent) in str(caught.value)


def test_an_unknown_name_lists_the_shipped_models():
    with pytest.raises(ModelError, match="en-gmm"):
        load_model("english")


def test_features_ignore_the_level_and_their_deltas_are_the_librarys():
    features = FrontEnd().features(NOISE)
    assert features.shape == (len(NOISE) // 144, 39)
    assert FrontEnd().features(NOISE / 1024) == pytest.approx(features, abs=1e-3)
    assert features[:, 13:26] == pytest.approx(psf.delta(features[:, :13], 2), abs=1e-4)


def test_a_full_disk_leaves_no_model(tmp_path):
    model = load_model("en-gmm")
    with full_disk(100_000), pytest.raises(ModelError, match="can't write the model"):
        save_model(model, tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("old", "new"), [("ja-gmm", "en-gmm"), ("ja", "en")])
def test_a_kill_at_any_rename_leaves_the_old_model_or_the_new(tmp_path, monkeypatch, old, new):
    """A copy of the folder from just before each rename is what a kill there would leave."""
    folder, models = tmp_path / "model", {name: load_model(name) for name in (old, new)}
    save_model(models[old], folder)
    names = {model_checksum(load_model(folder)): old}
    (folder / "notes.txt").write_text("mine")
    left, rename = [], os.replace

    def copy_and_rename(source, target):
        left.append(shutil.copytree(folder, tmp_path / str(len(left)), copy_function=os.link))
        rename(source, target)

    with monkeypatch.context() as patched:
        patched.setattr(os, "replace", copy_and_rename)
        save_model(models[new], folder, overwrite=True)
    save_model(models[new], tmp_path / "new")
    names[model_checksum(load_model(tmp_path / "new"))] = new
    opened = [names.get(model_checksum(load_model(each))) for each in (*left, folder)]
    assert [name for name, _ in itertools.groupby(opened)] == [old, new]
    assert opened[-2] == new
    save_model(models[old], left[-1], overwrite=True)
    assert names[model_checksum(load_model(left[-1]))] == old
    assert sorted(os.listdir(left[-1])) == sorted(os.listdir(folder))  # noqa: PTH208
