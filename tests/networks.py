"""Tiny networks of random weights, named and shaped as the real ones are."""

import numpy as np
import safetensors.numpy

from recognizer.acoustic.graphs import HEAD_BLOCKS


def tiny_encoder(width=128, layers=2):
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
    return _random(shapes, 0.1)


def tiny_head(width, columns, taps=2):
    shapes = {f"norms.{tap}": (width,) for tap in range(taps)} | {"input": (16, taps * width)}
    for block in range(HEAD_BLOCKS):
        shapes |= {f"blocks.{block}.norm": (16,), f"blocks.{block}.conv": (16, 16, 3)}
    shapes |= {"norm": (16,), "output": (2 * columns, 16)}
    return _random({f"head.{name}.weight": shape for name, shape in shapes.items()}, 0.4)


def save_encoder(weights, folder):
    named = {f"model.encoder.{name}": array for name, array in weights.items()}
    safetensors.numpy.save_file(named, folder / "model.safetensors")


def _random(shapes, spread):
    """Add the biases. RandomState gives the same numbers in every release of numpy."""
    biased = [name for name in shapes if "k_proj" not in name and "positions" not in name]
    shapes = shapes | {name.replace("weight", "bias"): shapes[name][:1] for name in biased}
    rng = np.random.RandomState(0)
    return {name: rng.normal(0, spread, shape).astype(np.float32) for name, shape in shapes.items()}
