"""Whisper's public decoder: in int8 for the second pass, and in torch for an encoder's loss.

    python -m eval.whisper recognizer/acoustic/models/whisper

The decoder is never trained. An encoder learns to be read by it, a phrase at a time.
"""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path

import huggingface_hub
import numpy as np
import onnx
import safetensors.numpy
import torch
import typer
from torch import Tensor
from torch.nn import functional

from recognizer.acoustic.encoder import REVISIONS
from recognizer.acoustic.graphs import HEAD_SIZE, POSITIONS, STEPS, Graph, Weights
from recognizer.acoustic.wordpieces import END, Wordpieces, is_spoken

REPOSITORY = "openai/whisper-base"
TABLE = "embed_tokens.weight"
_LARGEST_INLINE = 1024  # bytes of a constant


def public_decoder() -> tuple[Weights, Wordpieces]:
    """Return the decoder's weights, with only the tokens that `Wordpieces` has."""
    stored, prefix = safetensors.numpy.load_file(_fetch("model.safetensors")), "model.decoder."
    weights = {n.removeprefix(prefix): w for n, w in stored.items() if n.startswith(prefix)}
    # The vocabulary writes a byte as its Latin-1 character, or if that is blank as one beyond.
    shown = [byte for byte in range(33, 256) if chr(byte).isprintable()]
    blank = [byte for byte in range(256) if byte not in shown]
    byte_of = {chr(b): b for b in shown} | {chr(256 + n): b for n, b in enumerate(blank)}
    numbers = json.loads(_fetch("vocab.json").read_bytes())
    numbers |= json.loads(_fetch("added_tokens.json").read_bytes())
    pieces = {n: bytes(map(byte_of.get, name)) for name, n in numbers.items()}
    end = numbers[END.decode()]

    def is_kept(number: int) -> bool:
        if number >= end:
            return pieces[number][2:-2].isalpha()
        text = pieces[number].removeprefix(b" ").decode(errors="ignore")
        return bool(pieces[number]) and all(map(is_spoken, text))

    kept = list(filter(is_kept, sorted(pieces)))
    return weights | {TABLE: weights[TABLE][kept]}, Wordpieces([pieces[n] for n in kept])


def _fetch(name: str) -> Path:
    return Path(huggingface_hub.hf_hub_download(REPOSITORY, name, revision=REVISIONS[REPOSITORY]))


def _layers(weights: Weights) -> list[str]:
    return sorted({name[: len("layers.0")] for name in weights if name.startswith("layers")})


def decoder_graph(weights: Weights) -> onnx.ModelProto:
    """Return the two graphs that `recognizer.acoustic.whisper` describes, as one."""
    width = weights[TABLE].shape[1]
    graph, first = Graph(weights, width), np.array([0])
    for name, count in {"tokens": "tokens", "places": "tokens", "asked": "asked"}.items():
        graph.declare_input(name, np.int64, [count])
    graph.declare_input("memory", np.float16, ["moments", width])
    graph.declare_input("earlier", np.float32, [1, 1, "tokens", "tokens"])
    graph.declare_input("visible", np.float32, [1, 1, "tokens", "moments"])
    graph.declare_input("rows", np.int8, ["tokens", width])
    steps = graph.op("Unsqueeze", graph.op("Gather", TABLE + STEPS, "tokens"), np.array([1]))
    embedded = graph.op("Mul", graph.op("Cast", "rows", to=onnx.TensorProto.FLOAT), steps)
    states = graph.op("Add", embedded, graph.op("Gather", weights[POSITIONS], "places"))
    states = graph.op("Unsqueeze", states, first)
    memory = graph.op("Cast", "memory", to=onnx.TensorProto.FLOAT)
    rows = graph.op("Unsqueeze", memory, first)
    for name in _layers(weights):
        own = graph.norm(states, f"{name}.self_attn_layer_norm")
        states = graph.op("Add", states, graph.attention(own, own, f"{name}.self_attn", "earlier"))
        own = graph.norm(states, f"{name}.encoder_attn_layer_norm")
        heard = graph.attention(own, rows, f"{name}.encoder_attn", "visible")
        states = graph.feed_forward(graph.op("Add", states, heard), name)
    asked = graph.op("Gather", graph.op("Squeeze", states, first), "asked")
    graph.linear(graph.norm(asked, "layer_norm"), TABLE.removesuffix(".weight"))
    graph.declare_output("logits", np.float32)
    return graph.model


def _divided(model: onnx.ModelProto) -> dict[str, onnx.ModelProto]:
    """Cut the graph after the keys and values of the memory, which serve many runs."""
    nodes = model.graph.node
    makers = {node.output[0]: node for node in nodes}
    attentions = [node for node in nodes if "visible" in node.input]
    heard = []
    for node, place in itertools.product(attentions, (1, 2)):
        heard.append(f"heard{len(heard)}")
        makers[node.input[place]].output[0] = node.input[place] = heard[-1]
        declared = onnx.helper.make_tensor_value_info(heard[-1], onnx.TensorProto.FLOAT, None)
        model.graph.value_info.append(declared)
    extractor = onnx.utils.Extractor(model)
    others = [each.name for each in model.graph.input if each.name != "memory"]
    return {
        "memory.onnx": extractor.extract_model(["memory"], heard),
        "decoder.onnx": extractor.extract_model([*others, *heard], ["logits"]),
    }


def export(out: Path) -> None:
    """Write the decoder's files into a folder."""
    weights, wordpieces = public_decoder()
    out.mkdir(parents=True, exist_ok=True)
    graph = decoder_graph(weights)
    # The table is stored a token to a row, for looking up, and is turned when the graph is loaded.
    [table] = (each for each in graph.graph.initializer if each.name == TABLE)
    rows = np.ascontiguousarray(onnx.numpy_helper.to_array(table).T)
    table.CopyFrom(onnx.numpy_helper.from_array(rows, "table"))
    graph.graph.node.insert(0, onnx.helper.make_node("Transpose", ["table"], [TABLE]))
    for constant in graph.graph.initializer:
        if len(constant.raw_data) > _LARGEST_INLINE:
            file = "table.weights" if constant.name == "table" else "layers.weights"
            onnx.external_data_helper.set_external_data(constant, file)
    for file in ("table.weights", "layers.weights"):  # onnx appends, and would make it private.
        (out / file).write_bytes(b"")
    onnx.external_data_helper.write_external_data_tensors(graph, str(out))
    for name, part in _divided(graph).items():
        (out / name).write_bytes(part.SerializeToString())
    (out / "tokens.txt").write_text("".join(f"{piece.hex()}\n" for piece in wordpieces.pieces))


class TorchDecoder:
    """The frozen decoder, in the precision that training runs in."""

    def __init__(self, weights: Weights, wordpieces: Wordpieces, precision: torch.dtype) -> None:
        self._weights = {name: torch.tensor(w).to(precision) for name, w in weights.items()}
        self.wordpieces = wordpieces

    def loss(self, memory: Tensor, hidden: Tensor, sentences: Sequence[list[int]]) -> Tensor:
        """Return the surprise at each sentence's tokens after its prompt, and at its end.

        `memory` is [scene, row, width], and `hidden` marks the rows that a scene's text can't see.
        """
        end, prompt = self.wordpieces.end, len(self.wordpieces.prompt("en"))
        tokens = np.full((len(sentences), max(map(len, sentences)) + 1), end)
        counts = np.zeros(tokens.shape, bool)
        for row, sentence in enumerate(sentences):
            tokens[row, : len(sentence)], counts[row, prompt - 1 : len(sentence)] = sentence, True
        given, wanted = torch.from_numpy(tokens[:, :-1]), torch.from_numpy(tokens[:, 1:])
        counted = torch.from_numpy(counts[:, :-1])
        states = self.states(memory, hidden, given)[counted]
        chances = functional.linear(states, self._weights[TABLE][: end + 1]).float().log_softmax(-1)
        alike = list(map(self.wordpieces.alike, wanted[counted].tolist()))
        places = np.repeat(np.arange(len(alike)), list(map(len, alike))), np.concatenate(alike)
        own = chances[tuple(map(torch.from_numpy, places))].split(list(map(len, alike)))
        return -torch.stack([each.logsumexp(0) for each in own]).sum()

    def states(self, memory: Tensor, hidden: Tensor, tokens: Tensor) -> Tensor:
        count = tokens.shape[1]
        states = self._weights[TABLE][tokens] + self._weights[POSITIONS][:count]
        states, later = states.float(), torch.ones(count, count, dtype=torch.bool).triu(1)
        memory = memory.to(self._weights[TABLE].dtype)
        for name in _layers(self._weights):
            normal = self._norm(states, f"{name}.self_attn_layer_norm")
            states = states + self._attend(normal, normal, later, f"{name}.self_attn")
            normal = self._norm(states, f"{name}.encoder_attn_layer_norm")
            unseen = hidden[:, None, None]
            states = states + self._attend(normal, memory, unseen, f"{name}.encoder_attn")
            wide = self._linear(self._norm(states, f"{name}.final_layer_norm"), f"{name}.fc1")
            states = states + self._linear(functional.gelu(wide), f"{name}.fc2")
        return self._norm(states, "layer_norm")

    def _attend(self, asking: Tensor, asked: Tensor, unseen: Tensor, name: str) -> Tensor:
        query, key, value = (
            self._linear(rows, f"{name}.{part}_proj").unflatten(2, (-1, HEAD_SIZE)).transpose(1, 2)
            for part, rows in zip("qkv", (asking, asked, asked), strict=True)
        )
        shares = (query * HEAD_SIZE**-0.5 @ key.mT).masked_fill(unseen, -1e4).softmax(-1)
        return self._linear((shares @ value).transpose(1, 2).flatten(2), f"{name}.out_proj")

    def _norm(self, states: Tensor, name: str) -> Tensor:
        weight, bias = (self._weights[f"{name}.{part}"] for part in ("weight", "bias"))
        normal = functional.layer_norm(states, states.shape[-1:], weight.float(), bias.float())
        return normal.to(weight.dtype)

    def _linear(self, rows: Tensor, name: str) -> Tensor:
        weights = self._weights
        return functional.linear(rows, weights[f"{name}.weight"], weights.get(f"{name}.bias"))


if __name__ == "__main__":
    typer.run(export)
