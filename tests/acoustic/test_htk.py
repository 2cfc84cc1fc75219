import numpy as np
import pytest
from scipy.stats import multivariate_normal

from recognizer.acoustic.folder import load_model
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
