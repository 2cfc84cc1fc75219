import numpy as np
import pytest

from recognizer.acoustic.features import HOP, log_mel
from recognizer.acoustic.graphs import LONGEST_WINDOW, POSITIONS, Layout, build_graph, read_weights
from recognizer.acoustic.hybrid import Network, windows
from tests.networks import tiny_encoder, tiny_head

WEIGHTS = tiny_encoder() | tiny_head(128, 7)
MEL = log_mel(np.random.default_rng(1).normal(size=100 * HOP).astype(np.float32))


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="needs the `train` extra")


def onnx_logits(weights, layout, mel=MEL):
    return Network(build_graph(weights, layout).__bytes__, layout).hear(mel)[0]


def assert_close(found, expected):
    """Int8 is coarse, so the error is held against how much the frames differ."""
    assert found.shape == expected.shape
    assert np.std(found - expected) < 0.1 * expected.std(axis=0).mean()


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


@pytest.mark.parametrize("pooled_from", [None, 0, 1])
def test_the_graph_scores_as_the_torch_network_does(torch, pooled_from):
    from recognizer.training.fitting import TorchNetwork

    layout = Layout((0, 1), pooled_from)
    expected = TorchNetwork(WEIGHTS, layout).eval()(torch.tensor(MEL)[None])[0][0]
    assert_close(onnx_logits(WEIGHTS, layout), expected.detach().numpy())


def test_the_graph_and_the_torch_network_score_as_torchs_own_layers_do(torch):
    from recognizer.training.fitting import TorchNetwork

    functional, w = torch.nn.functional, {name: torch.tensor(a) for name, a in WEIGHTS.items()}

    def layer(name):
        return w[f"head.{name}.weight"], w[f"head.{name}.bias"]

    def norm(rows, name):
        return functional.layer_norm(rows, rows.shape[-1:], *layer(name))

    tapped = [norm(rows, f"norms.{n}") for n, rows in enumerate(torch_encoder(torch, WEIGHTS, MEL))]
    hidden = functional.linear(torch.cat(tapped, 1), *layer("input"))
    for block in ("blocks.0", "blocks.1", "blocks.2"):
        mixed = torch.conv1d(norm(hidden, f"{block}.norm").T, *layer(f"{block}.conv"), padding=1)
        hidden = hidden + functional.gelu(mixed).T
    expected = functional.linear(norm(hidden, "norm"), *layer("output")).reshape(-1, 7).detach()
    own = TorchNetwork(WEIGHTS, Layout((0, 1))).eval()(torch.tensor(MEL)[None])[0][0].detach()
    assert own.numpy() == pytest.approx(expected.numpy(), abs=1e-3)
    assert_close(onnx_logits(WEIGHTS, Layout((0, 1))), expected.numpy())


@pytest.mark.parametrize("frames", [1, 2, 5, 99])
def test_a_pooled_graph_scores_any_number_of_frames(frames):
    assert onnx_logits(WEIGHTS, Layout((0, 1), 1), MEL[:, :frames]).shape == (frames, 7)


def test_weights_read_back_as_they_were_rounded():
    read = read_weights(build_graph(WEIGHTS, Layout((0, 1))))
    given = WEIGHTS | {POSITIONS: WEIGHTS[POSITIONS][: LONGEST_WINDOW // 2]}
    assert read.keys() == given.keys()
    again = read_weights(build_graph(read, Layout((0, 1))))
    for name, array in given.items():
        assert read[name].shape == array.shape
        assert np.abs(read[name] - array).max() <= np.abs(array).max() / 125
        assert np.abs(again[name] - read[name]).max() < 1e-6


@pytest.mark.parametrize("frames", [1, 299, 300, 1000, 1001, 1850, 1851, 12345])
def test_windows_score_every_frame_once(frames):
    covered = []
    for heard, kept in windows(frames * HOP + 7):
        assert heard.stop - heard.start <= LONGEST_WINDOW * HOP
        covered += range(heard.start // HOP, heard.stop // HOP)[kept]
    assert covered == list(range(frames))
