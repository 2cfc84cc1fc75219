"""A damaged model decodes, or is refused with a message."""

import json
import math
import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from recognizer import PAPER, Recognizer, RecognizerError
from recognizer.acoustic.encoder import Encoder, checksum
from recognizer.acoustic.folder import DESCRIPTION, WEIGHTS, load_model, save_model
from recognizer.acoustic.hybrid import HEAD_BLOCKS, HybridScorer
from recognizer.audio import read_audio
from recognizer.errors import ModelError
from tests.acoustic.test_htk import MODEL
from tests.acoustic.test_hybrid import save_encoder, tiny_encoder
from tests.damage import ROUNDS, damage

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SOUND = read_audio(Path(__file__).parents[2] / "samples" / "coffee.flac")[8000:13000]
NUMBERS = [0, -1, 1, 2, 0.5, 1.0, 40, 999, 1e-5, 1e-9, 1e-40, 1e5, 1e30, 1e300, math.inf, math.nan]
VALUES = [*NUMBERS, 10**400, None, True, "", "a", "<pause>", "../x", [], [0], [[0]], {}]
WIDTH = 64


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A grammar, a tiny encoder, and a tiny model of each kind."""
    home = tmp_path_factory.mktemp("models")
    (home / "g.rules").write_text(
        "(<s> <--> (:repeat 1-3 (:or x y))) (:pronounce x a) (:pronounce y a a a)"
    )
    (home / "hmmdefs").write_text(MODEL)
    classic = load_model(home / "hmmdefs")
    save_model(classic, home / "classic")
    save_encoder(weights := tiny_encoder(WIDTH), home)
    rng = np.random.default_rng(0)
    shapes = {"norms.0": (WIDTH,), "norms.1": (WIDTH,), "input": (8, 2 * WIDTH)}
    for block in range(HEAD_BLOCKS):
        shapes |= {f"blocks.{block}.norm": (8,), f"blocks.{block}.conv": (8, 8, 3)}
    shapes |= {"norm": (8,), "output": (4, 8)}
    head = {f"{name}.weight": rng.normal(size=shape) for name, shape in shapes.items()}
    head |= {f"{name}.bias": rng.normal(size=shape[0]) for name, shape in shapes.items()}
    halves = {"layers.1.fc1.up": (4 * WIDTH, 2), "layers.1.fc1.down": (2, WIDTH)}
    adapters = {name: rng.normal(size=shape).astype("f2") for name, shape in halves.items()}
    encoder = Encoder("tiny", checksum(weights), (0, 1), home, adapters)
    scorer = HybridScorer(encoder, head, np.eye(2, dtype="f4"), np.zeros(2, "f4"))
    save_model(replace(classic, scorer=scorer), home / "hybrid")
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


@pytest.mark.parametrize("kind", ["classic", "hybrid"])
def test_damaged_folders(home, tmp_path, kind):
    def spoil(rng):
        description, weights = read(home / kind)
        spoil_description(description, rng) if rng.random() < 0.6 else spoil_weights(weights, rng)
        write(tmp_path, description, weights)
        if rng.random() < 0.1:
            path = tmp_path / rng.choice([DESCRIPTION, WEIGHTS])
            path.write_bytes(damage(path.read_text("latin-1"), rng))

    assert 0 < count_usable(home, tmp_path, spoil) < ROUNDS


@pytest.mark.parametrize(
    ("kind", "key", "change", "cause"),
    [
        ("classic", "frame_seconds", lambda _: 0.0, "'frame_seconds' must be from"),
        ("classic", "filters", lambda _: 10**9, "'filters' must be from"),
        ("classic", "cepstra", float, "'cepstra' must be a value like 12"),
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
        ("hybrid", "blend", np.negative, "'blend' must be from"),
        ("hybrid", "taps", lambda _: [-1, 1], "'taps' must be from"),
        ("hybrid", "taps", lambda _: [1, 7], "tiny doesn't fit its taps"),
        ("hybrid", "adapters.layers.1.fc1.up", np.transpose, "adapter layers.1.fc1 doesn't fit"),
        ("hybrid", "adapters.layers.1.fc1.up", lambda array: array[:, 0], "doesn't fit"),
        ("hybrid", "adapters.layers.1.fc1.up", None, "lacks its other half"),
        ("hybrid", "adapters.layers.1.fc1.down", None, "lacks its other half"),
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
    with pytest.raises(ModelError, match="doesn't fit its head"):
        load_model(tmp_path, tmp_path).scorer.score(SOUND)
