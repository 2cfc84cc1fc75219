"""Hybrid folders that release 0.2.0 wrote, for the encoder `tiny_encoder(64)`."""

import gzip
import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest

from recognizer import Options, Recognizer
from recognizer.acoustic.encoder import pretrained_encoder
from recognizer.acoustic.folder import load_model, save_model
from recognizer.audio import read_audio
from recognizer.errors import ModelError
from tests.disk import full_disk
from tests.networks import save_encoder, tiny_encoder

SOUND = read_audio(Path(__file__).parents[2] / "samples" / "coffee.flac")[8000:13000]
PLAIN, ADAPTED = (Path(__file__).with_name(f"hybrid-{number}") for number in (1, 2))


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A folder with the encoder, and a cache of its own."""
    monkeypatch.setenv("RECOGNIZER_CACHE", str(tmp_path / "cache"))
    save_encoder(tiny_encoder(64), tmp_path)
    return tmp_path


def scores(folder, encoder=None):
    return load_model(folder, encoder).scorer.score(SOUND)


def error(found, folder):
    return np.sqrt(np.mean((found - np.loadtxt(folder / "scores.txt")) ** 2))


@pytest.mark.parametrize(("folder", "other"), [(PLAIN, ADAPTED), (ADAPTED, PLAIN)])
def test_an_old_folder_scores_as_it_did_and_decodes(home, folder, other):
    found = scores(folder, home)
    # Both releases round to int8, each in its own way. The scores spread by 0.4.
    assert error(found, folder) < 0.06 < error(found, other)
    rules = "(<s> <--> (x)) (:pronounce x a)"
    recognizer = Recognizer(rules, folder, encoder=home, options=Options(reject=False))
    assert recognizer.decode(SOUND).best.text == "x"


def test_saved_again_it_needs_no_encoder(home):
    save_model(load_model(ADAPTED, home), home / "new")
    expected = scores(ADAPTED, home)
    (home / "model.safetensors").unlink()
    shutil.rmtree(home / "cache")
    assert np.array_equal(scores(home / "new"), expected)


def test_the_graph_is_built_once(home):
    expected = scores(ADAPTED, home)
    (home / "model.safetensors").unlink()
    assert np.array_equal(scores(ADAPTED, home), expected)


def test_another_encoder_is_refused(home):
    save_encoder(tiny_encoder(128), home)
    with pytest.raises(ModelError, match="not the encoder that the model was trained on"):
        scores(PLAIN, home)
    (home / "model.safetensors").unlink()
    with pytest.raises(ModelError, match="can't be read: No such file"):
        scores(PLAIN, home)


def test_without_a_network_the_message_says_what_to_do(monkeypatch):
    def offline(*_, **__):
        raise OSError("no route")

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(ModelError, match=r"(?s)network.*no route.*--encoder"):
        pretrained_encoder("openai/whisper-base")


def test_an_unknown_repository_is_refused():
    with pytest.raises(ModelError, match="no encoder that can be downloaded"):
        pretrained_encoder("../..")


@pytest.mark.parametrize("kept", [0, 100, -1])
def test_a_damaged_graph_in_the_cache_is_built_again(home, kept):
    expected = scores(PLAIN, home)
    (graph,) = (home / "cache/compiled").iterdir()
    whole = graph.read_bytes()
    graph.write_bytes(whole[:kept])
    assert np.array_equal(scores(PLAIN, home), expected)
    assert gzip.decompress(graph.read_bytes()) == gzip.decompress(whole)


def test_on_a_full_disk_the_graph_is_used_and_nothing_is_left(home):
    with full_disk(1000):
        assert len(scores(PLAIN, home)) == 31
    assert not list((home / "cache/compiled").iterdir())
