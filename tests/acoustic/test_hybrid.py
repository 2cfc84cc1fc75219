import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy

from recognizer.acoustic.encoder import WHISPER_BASE, Encoder, checksum
from recognizer.acoustic.hybrid import LONGEST_WINDOW, HybridScorer, windows
from recognizer.acoustic.mel import HOP, log_mel
from recognizer.errors import ModelError


def tiny_encoder(width=128, layers=2):
    """Random weights, named and shaped as Whisper's are."""
    shapes = {
        "conv1.weight": (width, 80, 3),
        "conv2.weight": (width, width, 3),
        "embed_positions.weight": (1500, width),
    }
    for layer in range(layers):
        own = {f"self_attn.{part}_proj": (width, width) for part in ("q", "k", "v", "out")}
        own |= {"fc1": (4 * width, width), "fc2": (width, 4 * width)}
        own |= {"self_attn_layer_norm": (width,), "final_layer_norm": (width,)}
        shapes |= {f"layers.{layer}.{name}.weight": shape for name, shape in own.items()}
    biased = [name for name in shapes if "k_proj" not in name and "positions" not in name]
    shapes |= {name.replace("weight", "bias"): shapes[name][:1] for name in biased}
    rng = np.random.default_rng(0)
    return {name: rng.normal(0, 0.1, shape).astype(np.float32) for name, shape in shapes.items()}


def save_encoder(weights, folder):
    named = {f"model.encoder.{name}": array for name, array in weights.items()}
    safetensors.numpy.save_file(named, folder / "model.safetensors")


def test_the_onnx_graph_scores_as_the_torch_network_does(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch", reason="needs the `train` extra")
    from recognizer.training.network import Network

    monkeypatch.setenv("RECOGNIZER_CACHE", str(tmp_path / "cache"))
    encoder = tiny_encoder()
    save_encoder(encoder, tmp_path)
    torch.manual_seed(0)
    network = Network(encoder, columns=7, rank=2, taps=(0, 1)).eval()
    for adapter in network.adapters():
        torch.nn.init.normal_(adapter, std=0.1)
    samples = np.random.default_rng(1).normal(size=101 * HOP).astype(np.float32)
    expected = network(torch.tensor(log_mel(samples))[None])[0].log_softmax(1).detach().numpy()

    def score():
        tiny = Encoder("tiny", checksum(encoder))
        scorer = HybridScorer(tiny, network.own_weights(), (0, 1), np.zeros(7), 1.0, tmp_path)
        return scorer.score(samples)

    assert score() == pytest.approx(expected, abs=1e-3)
    (tmp_path / "model.safetensors").unlink()
    assert score() == pytest.approx(expected, abs=1e-3), "the graph is cached"


@pytest.mark.parametrize("frames", [1, 299, 300, 1600, 1601, 2900, 2901, 12345])
def test_windows_score_every_frame_once(frames):
    covered = []
    for heard, kept in windows(frames * HOP + 7):
        assert heard.stop - heard.start <= LONGEST_WINDOW * HOP
        covered += range(heard.start // HOP, heard.stop // HOP)[kept]
    assert covered == list(range(frames))


def test_another_encoder_is_refused(tmp_path):
    with pytest.raises(ModelError, match="not here"):
        WHISPER_BASE.load(tmp_path)
    save_encoder(tiny_encoder(), tmp_path)
    with pytest.raises(ModelError, match="not the encoder that the model was trained on"):
        WHISPER_BASE.load(tmp_path)


def test_without_a_network_the_message_names_the_models_that_need_none(monkeypatch):
    def offline(*_):
        raise OSError("no route")

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(ModelError, match=r"(?s)network.*en-gmm and ja-gmm.*--encoder"):
        WHISPER_BASE.load()
