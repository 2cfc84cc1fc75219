"""The second pass's decoder and tokens, against their published forms."""

import json
import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import onnx
import pytest

from recognizer.acoustic.encoder import REVISIONS
from recognizer.acoustic.folder import load_model
from recognizer.acoustic.whisper import CONTEXT, FOLDER, Query, Whisper, shipped_whisper
from recognizer.audio import RATE, read_audio

SAMPLES = Path(__file__).parents[2] / "samples"
PUBLIC = "openai/whisper-base"
PIECES = shipped_whisper().wordpieces


def published(name):
    path = huggingface_hub.try_to_load_from_cache(PUBLIC, name, revision=REVISIONS[PUBLIC])
    if not isinstance(path, str):
        pytest.skip(f"needs {PUBLIC} in Hugging Face's cache")
    return Path(path)


def spelled(text, language="en"):
    tokens, owners = PIECES.spell(text.split(), language)
    return [PIECES.pieces[token].decode(errors="replace") for token in tokens], owners


def query(text, memory):
    return Query(0, len(memory.rows), tuple(PIECES.spell(text.split(), "en")[0]))


@pytest.fixture(scope="module")
def memory():
    """Of "can i have a large latte", the first phrase of a sample."""
    samples = read_audio(SAMPLES / "coffee.flac")[: round(1.9 * RATE)]
    return load_model("en").hear(samples)[1][0]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("i'd like an iced cappuccino at six o'clock but don't hurry", "en"),
        ("schließe das fenster in der küche", "de"),
        ("会議 の 案内書 は お持ち です か", "ja"),
    ],
)
def test_words_are_spelled_as_by_whispers_own_tokeniser(text, language):
    tokenizers = pytest.importorskip("tokenizers", reason="needs the `recipes` extra")
    theirs = tokenizers.Tokenizer.from_file(str(published("tokenizer.json")))
    tokens, _ = PIECES.spell(text.split(), language)
    written = PIECES.text(tokens)
    assert written.lower().split() == (text if language != "ja" else text.replace(" ", "")).split()
    expected = theirs.encode(written, add_special_tokens=False).tokens
    assert [len(PIECES.pieces[token]) for token in tokens] == list(map(len, expected))


def test_a_word_takes_the_case_that_has_the_fewest_tokens():
    assert spelled("ON friday twenty-two") == ([" on", " Friday", " twenty", " two"], [0, 1, 2, 2])


def test_a_japanese_token_belongs_to_the_word_that_it_begins_in():
    assert spelled("お 願い し ませ ん", "ja") == (["お願い", "し", "ません"], [0, 2, 3])


def test_tokens_are_alike_if_they_differ_in_case_or_a_space():
    [light], _ = PIECES.spell(["light"], "en")
    assert {PIECES.pieces[t] for t in PIECES.alike(light)} >= {b" light", b" Light", b"light"}
    assert {PIECES.pieces[t].strip().lower() for t in PIECES.alike(light)} == {b"light"}


def test_the_graph_reads_as_the_published_decoder_does(memory, unrounded):
    torch = pytest.importorskip("torch", reason="needs the `train` extra")
    transformers = pytest.importorskip("transformers", reason="needs the `recipes` extra")
    published("model.safetensors")
    folder = published("config.json").parent
    model = transformers.WhisperForConditionalGeneration.from_pretrained(folder).eval()
    numbers = json.loads(published("vocab.json").read_bytes())
    numbers |= json.loads(published("added_tokens.json").read_bytes())
    asked = query("can i have a small latte", memory)

    def number(token):
        return numbers[PIECES.pieces[token].decode().replace(" ", "Ġ")]

    given = torch.tensor([[number(token) for token in (*PIECES.prompt("en"), *asked.tokens)]])
    rows = torch.tensor(np.concatenate([memory.rows, memory.closing])).float()[None]
    logits = model(encoder_outputs=(rows,), decoder_input_ids=given).logits[0, 3:].detach()
    reading = unrounded.read(memory._replace(readings={}), [asked], "en")[asked]
    for at, token in enumerate(asked.tokens):
        own, rival = (
            logits[at, list(map(number, PIECES.alike(each)))].logsumexp(0).item()
            for each in (token, reading.rivals[at])
        )
        assert reading.own[at] - reading.rival[at] == pytest.approx(own - rival, abs=0.5, rel=0.12)
    assert PIECES.text(reading.rivals[4:5]) == " large" and reading.rival[4] > reading.own[4]


@pytest.fixture
def unrounded(tmp_path):
    """The shipped decoder, with its products in floats, so that no processor rounds differently."""
    folder = shutil.copytree(FOLDER, tmp_path / "whisper")
    for graph in folder.glob("*.onnx"):
        unround(graph)
    return Whisper(folder)


def unround(graph):
    model, node, nodes = onnx.load(graph, load_external_data=False), onnx.helper.make_node, []
    for each in model.graph.node:
        if each.op_type == "DynamicQuantizeMatMul":
            (rows, weights, steps), (out,) = each.input, each.output
            nodes.append(node("Cast", [weights], [f"{out}.w"], to=onnx.TensorProto.FLOAT))
            nodes.append(node("MatMul", [rows, f"{out}.w"], [f"{out}.p"]))
            each = node("Mul", [f"{out}.p", steps], [out])
        nodes.append(each)
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    graph.write_bytes(model.SerializeToString())


def test_sentences_read_together_score_as_they_do_alone(memory, unrounded):
    def read(whisper, queries):
        return whisper.read(memory._replace(readings={}), queries, "en")

    texts = ["can i have a large latte", "can i have a small mocha", "i'd like a latte", ""]
    queries = [query(text, memory) for text in texts]
    queries.append(queries[2]._replace(first=20, end=60))
    together, exact = read(shipped_whisper(), queries), read(unrounded, queries)
    for each in queries:
        alone = read(unrounded, [each])[each]
        assert exact[each].own == pytest.approx(alone.own, abs=0.001)
        assert together[each].own == pytest.approx(alone.own, abs=0.5, rel=0.12)
    assert max(queries, key=lambda each: together[each].own.sum()) == queries[0]


def test_sentences_that_end_alike_share_the_first_ones_ending(memory, unrounded):
    first, second = (query(f"{word} i have a large latte", memory) for word in ("can", "may"))
    together = unrounded.read(memory._replace(readings={}), [first, second], "en")
    alone = unrounded.read(memory._replace(readings={}), [second], "en")[second].own
    own, shared = np.split(together[second].own, [1 + CONTEXT])
    assert own == pytest.approx(alone[: len(own)], abs=0.001)
    assert shared.tolist() == together[first].own[len(own) :].tolist()
    assert shared == pytest.approx(alone[len(own) :], abs=0.2)


def test_given_tokens_are_certain_and_change_nothing_after_them(memory, unrounded):
    whole = query("can i have a small latte", memory)
    queries = [whole, whole._replace(given=4)]
    full, rest = (unrounded.read(memory._replace(readings={}), [q], "en")[q] for q in queries)
    assert rest.own == pytest.approx([0, 0, 0, 0, *full.own[4:]], abs=0.001)
    assert rest.rivals[4:].tolist() == full.rivals[4:].tolist()


def test_a_lead_is_read_as_the_beginning_of_the_sentence(memory, unrounded):
    whole = query("can i have a small latte", memory)
    led = whole._replace(lead=whole.tokens[:2], tokens=whole.tokens[2:])
    full, rest = (unrounded.read(memory._replace(readings={}), [q], "en")[q] for q in (whole, led))
    assert rest.own == pytest.approx(full.own[2:], abs=0.001)
