"""A damaged model decodes, or is refused with a message."""

import json
import math
import random
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from recognizer import PAPER, Recognizer, RecognizerError
from recognizer.acoustic.encoder import checksum
from recognizer.acoustic.folder import DESCRIPTION, NETWORK, WEIGHTS, load_model, save_model
from recognizer.acoustic.graphs import Layout, build_graph
from recognizer.audio import read_audio
from recognizer.errors import ModelError
from tests.acoustic.test_htk import MODEL
from tests.damage import ROUNDS, damage
from tests.networks import save_encoder, tiny_encoder, tiny_head

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SOUND = read_audio(Path(__file__).parents[2] / "samples" / "coffee.flac")[8000:13000]
NUMBERS = [0, -1, 1, 2, 0.5, 1.0, 40, 999, 1e-5, 1e-9, 1e-40, 1e5, 1e30, 1e300, math.inf, math.nan]
VALUES = [*NUMBERS, 10**400, None, True, "", "a", "<pause>", "../x", [], [0], [[0]], {}]
WIDTH = 64


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A grammar, a tiny encoder, and a tiny model of each kind: `whole` is a hybrid of format 3."""
    home = tmp_path_factory.mktemp("models")
    (home / "g.rules").write_text(
        "(<s> <--> (:repeat 1-3 (:or x y))) (:pronounce x a) (:pronounce y a a a)"
    )
    (home / "hmmdefs").write_text(MODEL)
    classic = load_model(home / "hmmdefs")
    save_model(classic, home / "classic")
    save_encoder(tiny_encoder(WIDTH), home)
    shutil.copytree(Path(__file__).with_name("hybrid-2"), home / "hybrid")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RECOGNIZER_CACHE", str(home / "cache"))
        save_model(load_model(home / "hybrid", home), home / "whole")
    return home


@pytest.fixture(autouse=True)
def own_cache(home, monkeypatch):
    monkeypatch.setenv("RECOGNIZER_CACHE", str(home / "cache"))


def use(home, model):
    recognizer = Recognizer(home / "g.rules", model, encoder=home)
    hearing = recognizer.hear(SOUND)
    results = recognizer.decode(hearing), recognizer.decode(hearing, options=PAPER)
    timing = recognizer.align(hearing, "x y")
    return json.dumps([item.to_json() for item in (*results, timing)], allow_nan=False)


def count_usable(home, model, spoil):
    usable = 0
    for seed in range(ROUNDS):
        spoil(random.Random(seed))
        try:
            usable += bool(use(home, model))
        except RecognizerError:
            pass
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    return usable


def read(folder):
    description = json.loads((folder / DESCRIPTION).read_text())
    return description, safetensors.numpy.load((folder / WEIGHTS).read_bytes())


def write(folder, description, weights):
    (folder / DESCRIPTION).write_text(json.dumps(description))
    (folder / WEIGHTS).write_bytes(
        safetensors.numpy.save({n: a.copy() for n, a in weights.items()})
    )


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def spoil_description(description, rng):
    parent, key = rng.choice(list(places(description)))
    if rng.random() < 0.1:
        del parent[key]
    else:
        parent[key] = rng.choice(rng.choice([NUMBERS, VALUES]))


def spoil_weights(weights, rng):
    name = rng.choice(sorted(weights))
    array = weights.pop(name)
    wild = array.astype(float)
    wild.flat[rng.randrange(wild.size)] = rng.choice(NUMBERS)
    with np.errstate(all="ignore"):
        weights[rng.choice([name] * 9 + [name.replace("1", "0"), name[:-1]])] = rng.choice(
            [
                *(array[1:], array[:1], array[:0], array[None], array[..., None], array.T),
                *(np.array(array.flat[0]), array.astype(rng.choice("?bBqefdF"))),
                *(wild, wild.astype(array.dtype), array.astype(float) * rng.choice(NUMBERS)),
            ]
        )


def test_damaged_hmmdefs(home, tmp_path):
    def spoil(rng):
        number = rng.choice(list(re.finditer(r"-?[\d.]+", MODEL)))
        changed = f"{MODEL[: number.start()]}{rng.choice(NUMBERS)}{MODEL[number.end() :]}"
        (tmp_path / "hmmdefs").write_bytes(rng.choice([damage(MODEL, rng), changed.encode()]))

    assert 0 < count_usable(home, tmp_path, spoil) < ROUNDS


@pytest.mark.parametrize("kind", ["classic", "hybrid", "whole"])
def test_damaged_folders(home, tmp_path, kind):
    def spoil(rng):
        description, weights = read(home / kind)
        spoil_description(description, rng) if rng.random() < 0.6 else spoil_weights(weights, rng)
        write(tmp_path, description, weights)
        if kind == "whole":
            shutil.copy(home / kind / NETWORK, tmp_path)
        if rng.random() < 0.1:
            path = tmp_path / rng.choice([DESCRIPTION, WEIGHTS])
            path.write_bytes(damage(path.read_text("latin-1"), rng))

    assert 0 < count_usable(home, tmp_path, spoil) < ROUNDS


@pytest.mark.parametrize(
    ("kind", "key", "change", "cause"),
    [
        ("classic", "frame_seconds", lambda _: 0.0, "'frame_seconds' must be from"),
        ("classic", "filters", lambda _: 10**9, "'filters' must be from"),
        ("classic", "cepstra", float, "Expected `int`, got `float`.*cepstra"),
        ("classic", "kind", lambda _: "rnn", "kind"),
        ("classic", "beam", lambda _: math.nan, "'beam' must be from"),
        ("classic", "language", lambda _: [], "language"),
        ("classic", "pause_columns", lambda _: [0.0], "columns"),
        ("classic", "transitions", lambda rows: (-np.array(rows)).tolist(), "not probabilities"),
        ("classic", "transitions", lambda rows: [[0] * 4, *rows[1:]], "no path leads"),
        ("classic", "variances", np.negative, "'variances' must be from"),
        ("classic", "variances", lambda array: array * 1e-9, "too small"),
        ("classic", "weights", lambda array: array[1:], "don't fit"),
        ("classic", "means", lambda array: array.astype("F"), "not numbers"),
        ("classic", "means", lambda array: array.astype(float) * 1e300, "not numbers"),
        ("whole", "kind", str, "network.onnx is missing"),
        ("hybrid", "log_prior", lambda array: array[1:], "priors don't fit"),
        ("hybrid", "blend", np.negative, "'blend' must be from"),
        ("hybrid", "taps", lambda _: [-1, 1], "'taps' must be from"),
        ("hybrid", "taps", lambda _: [1, 7], "doesn't fit tiny"),
        ("hybrid", "adapters.layers.1.fc1.up", np.transpose, "doesn't fit tiny"),
        ("hybrid", "adapters.layers.1.fc1.up", lambda array: array[:, 0], "doesn't fit"),
        ("hybrid", "adapters.layers.1.fc1.up", None, "doesn't fit tiny"),
        ("hybrid", "adapters.layers.1.fc1.down", None, "doesn't fit tiny"),
        ("hybrid", "adapters.layers.1.fc1.down", lambda array: array * np.nan, "not numbers"),
    ],
)
def test_damage_is_named(home, tmp_path, kind, key, change, cause):
    description, weights = read(home / kind)
    parent = next(parent for parent, own in places([weights, description]) if own == key)
    value = parent.pop(key)
    if change:
        parent[key] = change(value)
    write(tmp_path, description, weights)
    with pytest.raises(ModelError, match=cause):
        use(home, tmp_path)


def test_a_head_for_another_encoder_is_refused(home, tmp_path):
    description, weights = read(home / "hybrid")
    save_encoder(wider := tiny_encoder(2 * WIDTH), tmp_path)
    description["scorer"]["checksum"] = checksum(wider)
    write(tmp_path, description, weights)
    with pytest.raises(ModelError, match="damaged"):
        load_model(tmp_path, tmp_path).scorer.score(SOUND)


@pytest.mark.parametrize("file", [DESCRIPTION, WEIGHTS, NETWORK])
@pytest.mark.parametrize("kept", [None, 0, 100, -9])
def test_each_file_of_a_hybrid_is_missed_if_it_is_gone_or_cut_short(home, tmp_path, file, kept):
    path = shutil.copytree(home / "whole", tmp_path / "model") / file
    path.unlink() if kept is None else path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ModelError, match=re.escape(str(path.parent))):
        use(home, path.parent)


def test_damaged_networks(home, tmp_path):
    path = shutil.copytree(home / "whole", tmp_path / "model") / NETWORK
    whole = path.read_bytes()

    def spoil(rng):
        at = rng.randrange(rng.choice([5000, len(whole)]))  # The nodes come first.
        path.write_bytes(whole[:at] + rng.randbytes(2) + whole[at + 2 :])

    assert 0 < count_usable(home, path.parent, spoil) < ROUNDS


def test_another_models_network_is_refused(home, tmp_path):
    path = shutil.copytree(home / "whole", tmp_path / "model") / NETWORK
    path.write_bytes(build_graph(tiny_encoder(WIDTH) | tiny_head(WIDTH, 5), Layout((0, 1))))
    with pytest.raises(ModelError, match="doesn't score its states"):
        use(home, path.parent)
