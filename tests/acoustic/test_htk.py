import numpy as np
import pytest
import soundfile
from scipy.stats import multivariate_normal

from recognizer import Options, Recognizer
from recognizer.acoustic.features import FrontEnd
from recognizer.acoustic.folder import load_model, save_model
from recognizer.errors import ModelError

MODEL = """~o <STREAMINFO> 1 2 <VECSIZE> 2<NULLD><MFCC_0><DIAGC>
~v "wide" <VARIANCE> 2 4.0 9.0
~t "one" <TRANSP> 3 0 1 0  0 0.6 0.4  0 0 0
~s "quiet" <MEAN> 2 0 0 ~v "wide"
~h "sil" <BEGINHMM> <NUMSTATES> 3 <STATE> 2 ~s "quiet" ~t "one" <ENDHMM>
~h "a" <BeginHMM> <NumStates> 4
<State> 2 <NumMixes> 2
<Mixture> 1 0.25 <Mean> 2 1 2 <Variance> 2 1 1 <GConst> 3.6
<Mixture> 2 0.75 <Mean> 2 -1 0 ~v "wide"
<State> 3 ~s "quiet"
<TransP> 4 0 1 0 0  0 0.5 0.3 0.2  0 0 0.7 0.3  0 0 0 0
<EndHMM>
"""


def test_macros_mixtures_and_skips_are_read(tmp_path):
    (tmp_path / "hmmdefs").write_text(MODEL)
    model = load_model(tmp_path)
    columns, transitions = model.topologies["a"]
    assert (columns[1], transitions[1, 3]) == (model.pause_columns[0], 0.2)
    assert model.scorer.front_end.size == 2
    point = np.array([0.5, 1.5])
    density = 0.25 * multivariate_normal.pdf(point, [1, 2])
    density += 0.75 * multivariate_normal.pdf(point, [-1, 0], [4, 9])
    scores = model.scorer.log_likelihoods(point[None])
    assert scores[0, columns[0]] == pytest.approx(np.log(density), abs=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (MODEL, "", "empty"),
        (MODEL, "hello", "hmmdefs:1: expected a macro"),
        ("<EndHMM>", "", "cut short"),
        ("2 1 2 <Var", "2 1 x <Var", "hmmdefs:8: expected 2 numbers"),
        ("4.0 9.0", "4.0 0", "positive variances"),
        ('3 ~s "quiet"', '3 ~s "loud"', "hmmdefs:10: expected the name of a ~s macro"),
        ("MFCC_0", "PLP_0", "only MFCC"),
        ("MFCC_0", "MFCC_0_D", "sizes don't fit"),
        ("DIAGC", "FULLC", "diagonal"),
        ("4.0 9.0", "4.0 1e-40", "'variances' must be from"),
        ("<VARIANCE> 2", "<VARIANCE> 99999", "a count of up to 100,"),
        ("0.5 0.3 0.2", "5 3 2", "not probabilities"),
        ('"a"', '"k-a+i"', "monophones"),
        ('"sil"', '"x"', "a silence named"),
        ("0 0 0.7 0.3", "0 0.1 0.6 0.3", "not left-to-right"),
    ],
)
def test_a_broken_model_is_named_with_its_cause(tmp_path, old, new, cause):
    (tmp_path / "hmmdefs").write_text(MODEL.replace(old, new))
    with pytest.raises(ModelError, match=cause) as caught:
        load_model(tmp_path / "hmmdefs")
    assert str(tmp_path) in str(caught.value)


def test_the_julius_monophones_load(data):
    model = load_model(data / "jnas-mono/hmmdefs")
    assert (model.language, len(model.topologies), len(model.pause_columns)) == ("ja", 40, 9)
    assert model.scorer.score(np.zeros(16000, np.float32)).shape == (100, 129)
    assert not model.scorer.front_end.htk_energy


def hmmdefs(kind, **hmms):
    """Write one-state HMMs, each given as its means, its variances and its tee's probability."""
    text = f"~o <{kind}>\n"
    for name, (means, variances, tee) in hmms.items():
        mean, variance = (f"{len(v)} {' '.join(map(str, v))}" for v in (means, variances))
        text += f'~h "{name}" <BEGINHMM> <NUMSTATES> 3 <STATE> 2 <MEAN> {mean} <VARIANCE> '
        text += f"{variance} <TRANSP> 3 0 {1 - tee} {tee} 0 0.5 0.5 0 0 0 <ENDHMM>\n"
    return text


@pytest.mark.parametrize(
    ("kind", "quiet", "loud", "variances", "scaled", "peak"),
    [
        ("MFCC_E", [0, 0.1], [0, 0.8], [9, 0.01], True, 1),
        ("MFCC_E", [0, -8], [0, -1], [9, 1], False, 1),
        ("MFCC_E", [0, 12], [0, 20], [9, 1], False, 21),
        ("MFCC_E_D_N", [0, 0, -0.03], [0, 0, 0.03], [9, 1, 0.001], True, 1),
        ("MFCC_E_D_N", [0, 0, -0.3], [0, 0, 0.3], [9, 1, 0.1], False, 1),
        ("MFCC_E_D_A", [0] * 6, [0, 0.8, 0, 0.03, 0, 0], [9, 0.01, 1, 0.001, 1, 1e-4], True, 1),
        ("MFCC_E_D_A", [0, -8, 0, 0, 0, 0], [0] * 6, [9, 1, 1, 0.2, 1, 0.02], False, 1),
    ],
)
def test_the_gaussians_show_the_kind_of_energy(
    tmp_path, kind, quiet, loud, variances, scaled, peak
):
    text = hmmdefs(kind, sil=(quiet, variances, 0), a=(loud, variances, 0))
    (tmp_path / "hmmdefs").write_text(text)
    save_model(load_model(tmp_path), tmp_path / "saved")
    front_end = load_model(tmp_path / "saved").scorer.front_end
    assert (front_end.htk_energy, front_end.peak_energy) == (scaled, peak)


def test_htk_energy_is_raw_normalised_floored_and_scaled():
    samples = np.sin(np.arange(16000) / 20) * np.geomspace(1e-4, 1, 16000)
    samples[4000:8000] += np.sin(np.arange(4000) * 2) / 10  # which pre-emphasis would favour
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, (120, 400), "edge"), 400)
    raw = np.log((frames[::160][:100] ** 2).sum(axis=1))
    expected = 1 - 0.1 * (raw.max() - np.maximum(raw, raw.max() - 50 * np.log(10) / 10))
    energy = FrontEnd(frame_seconds=0.01, htk_energy=True).features(samples)[:, 12]
    assert energy == pytest.approx(expected, abs=0.002)
    assert energy.min() == pytest.approx(-0.151, abs=0.001)


@pytest.mark.parametrize(("tee", "text"), [(0.5, "skipping"), (0, "rival")])
def test_a_phoneme_with_a_tee_transition_can_be_skipped(tmp_path, tee, text):
    energies = {"sil": -0.15, "a": 1, "near": 0.9}
    hmms = {name: ([0, energy], [1e6, 0.001], 0) for name, energy in energies.items()}
    hmms["odd"] = ([900, 0.4], [1, 0.001], tee)
    (tmp_path / "hmmdefs").write_text(hmmdefs("MFCC_E", **hmms))
    (tmp_path / "words.dict").write_text("skipping a odd\nrival near\n")
    (tmp_path / "g.gram").write_text("#JSGF V1.0; grammar g; public <g> = skipping | rival;")
    soundfile.write(tmp_path / "tone.wav", np.pad(np.sin(np.arange(4000)) / 2, 4000), 16000)
    recognizer = Recognizer(
        tmp_path / "g.gram",
        tmp_path / "hmmdefs",
        lexicon=tmp_path / "words.dict",
        options=Options(reject=False),
    )
    assert recognizer.decode(tmp_path / "tone.wav").hypotheses[0].text == text
    skips = recognizer.model.variants([("odd", "odd")])
    assert skips == ((("odd", "odd"), ("odd",)) if tee else (("odd", "odd"),))


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"JBINHMMV2\0_P\0\0\0\1", "binary"),
        (b"JBINHMM\n\0\0\1", "binary"),
        (b"~o:\x11\0\1\0\x19", "binary"),
        (b"\x1f\x8b\x08\0", "compressed"),
    ],
)
def test_a_binary_model_is_named_as_such(tmp_path, content, named):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(ModelError, match=named):
        load_model(tmp_path / "model")
