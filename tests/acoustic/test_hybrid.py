from dataclasses import replace

import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy

from recognizer.acoustic.encoder import Encoder, checksum
from recognizer.acoustic.hybrid import LONGEST_WINDOW, HybridScorer, windows
from recognizer.acoustic.mel import HOP, log_mel
from recognizer.errors import ModelError
from tests.disk import full_disk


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


def torch_encoder(torch, weights, mel):
    """The same two layers, made of torch's own transformer."""
    w = {name: torch.tensor(array) for name, array in weights.items()}
    hidden = torch.tensor(mel)
    for name, stride in (("conv1", 1), ("conv2", 2)):
        hidden = torch.conv1d(hidden, w[f"{name}.weight"], w[f"{name}.bias"], stride, padding=1)
        hidden = torch.nn.functional.gelu(hidden)
    outputs = [hidden.T + w["embed_positions.weight"][: hidden.shape[1]]]
    names = {"fc1": "linear1", "fc2": "linear2", "self_attn.out_proj": "self_attn.out_proj"}
    names |= {"self_attn_layer_norm": "norm1", "final_layer_norm": "norm2"}
    for at in ("layers.0", "layers.1"):
        layer = torch.nn.TransformerEncoderLayer(128, 2, 512, 0, "gelu", norm_first=True)
        w[f"{at}.self_attn.k_proj.bias"] = torch.zeros(128)
        for kind in ("weight", "bias"):
            state = {f"{new}.{kind}": w[f"{at}.{old}.{kind}"] for old, new in names.items()}
            parts = [w[f"{at}.self_attn.{part}_proj.{kind}"] for part in "qkv"]
            layer.load_state_dict(state | {f"self_attn.in_proj_{kind}": torch.cat(parts)}, False)
        outputs.append(layer(outputs[-1]))
    return torch.stack(outputs[1:])


def test_onnx_and_numpy_score_as_torch_does(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch", reason="needs the `train` extra")
    from recognizer.training.head import Head

    monkeypatch.setenv("RECOGNIZER_CACHE", str(tmp_path / "cache"))
    weights = tiny_encoder()
    save_encoder(weights, tmp_path)
    torch.manual_seed(0)
    head = Head(taps=2, width=128, columns=7).eval()
    samples = np.random.default_rng(1).normal(size=101 * HOP).astype(np.float32)
    logits = head(torch_encoder(torch, weights, log_mel(samples))[:, None])[0, :101]
    expected = logits.log_softmax(1).detach().numpy()
    # The second folder is empty, so its graph must come from the cache.
    for folder in (tmp_path, tmp_path / "empty"):
        encoder = Encoder("tiny", checksum(weights), (0, 1), folder)
        scorer = HybridScorer(encoder, head.weights(), np.eye(7), np.zeros(7))
        assert scorer.score(samples) == pytest.approx(expected, abs=0.1)  # int8 is coarse


def test_adapters_change_the_graph_as_they_change_the_torch_encoder(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch", reason="needs the `train` extra")
    from recognizer.training.adapters import AdaptedEncoder

    monkeypatch.setenv("RECOGNIZER_CACHE", str(tmp_path / "cache"))
    weights = tiny_encoder()
    save_encoder(weights, tmp_path)
    plain = Encoder("tiny", checksum(weights), (0, 1), tmp_path)
    mel = log_mel(np.random.default_rng(1).normal(size=50 * HOP).astype(np.float32))
    network = AdaptedEncoder(plain)
    with torch.no_grad():
        before = network(torch.tensor(mel)[None])[:, 0].numpy()
        assert before == pytest.approx(torch_encoder(torch, weights, mel).numpy(), abs=1e-3)
        for matrix in network.ups:
            matrix.normal_(0, 0.3)
        adapted = replace(plain, adapters=network.adapters())
        after = AdaptedEncoder(adapted)(torch.tensor(mel)[None])[:, 0].numpy()
    assert np.std(plain.encode(mel) - before) < 0.1 * np.std(after - before)
    assert np.std(adapted.encode(mel) - after) < 0.1 * np.std(after - before)


@pytest.mark.parametrize("frames", [1, 299, 300, 1600, 1601, 2900, 2901, 12345])
def test_windows_score_every_frame_once(frames):
    covered = []
    for heard, kept in windows(frames * HOP + 7):
        assert heard.stop - heard.start <= LONGEST_WINDOW * HOP
        covered += range(heard.start // HOP, heard.stop // HOP)[kept]
    assert covered == list(range(frames))


def test_another_encoder_is_refused(tmp_path):
    with pytest.raises(ModelError, match="not here"):
        Encoder("tiny", "0", (0,), tmp_path).weights()
    save_encoder(tiny_encoder(), tmp_path)
    with pytest.raises(ModelError, match="not the encoder that the model was trained on"):
        Encoder("tiny", "0", (0,), tmp_path).weights()


def test_without_a_network_the_message_names_the_models_that_need_none(monkeypatch):
    def offline(*_):
        raise OSError("no route")

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(ModelError, match=r"(?s)network.*en-gmm and ja-gmm.*--encoder"):
        Encoder("tiny", "0", (0,)).weights()


def test_a_name_that_no_repository_can_have_is_refused():
    with pytest.raises(ModelError, match="damaged"):
        Encoder("../..", "0", (0,)).weights()


@pytest.mark.parametrize("kept", [0, 100, -1])
def test_a_damaged_graph_in_the_cache_is_built_again(tmp_path, monkeypatch, kept):
    monkeypatch.setenv("RECOGNIZER_CACHE", str(tmp_path / "cache"))
    save_encoder(weights := tiny_encoder(64), tmp_path)
    mel = np.ones((80, 4), np.float32)
    expected = Encoder("first", checksum(weights), (0,), tmp_path).encode(mel)
    (graph,) = (tmp_path / "cache").iterdir()
    whole = graph.read_bytes()
    graph.write_bytes(whole[:kept])
    assert np.array_equal(
        Encoder("second", checksum(weights), (0,), tmp_path).encode(mel), expected
    )
    assert graph.read_bytes() == whole


def test_on_a_full_disk_the_graph_is_used_and_nothing_is_left(tmp_path, monkeypatch):
    monkeypatch.setenv("RECOGNIZER_CACHE", str(tmp_path / "cache"))
    save_encoder(weights := tiny_encoder(64), tmp_path)
    with full_disk(1000):
        assert Encoder("tiny", checksum(weights), (0,), tmp_path).width == 64
    assert not list((tmp_path / "cache").iterdir())
