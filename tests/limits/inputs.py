"""All else that users supply, past its limits or built to be slow, and the job that reads it."""

import gzip
import io
import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np

from recognizer import Options, Recognizer, RecognizerError, StoredScores, TextParser, align
from recognizer import learn as learn_weights
from recognizer.audio import RATE
from recognizer.grammar import load_grammar
from recognizer.pronunciation import Lexicon
from tests.fuzz import language_server, wyoming_server
from tests.fuzz.samples import GRAMMAR, RECORDING, TEXT, TOKENS, coffee, scores_of, speech
from tests.limits import home
from tests.limits.grammars import CASES, WORDS, parse

Files = Mapping[str, str | bytes | np.ndarray]  # the main one first
Cases = dict[str, Callable[[], Files]]

MB = 2**20
_MINUTE = 3000  # frames of CTC scores
_LOOP = f"(<s> <--> (:repeat 1- (:or {' '.join(WORDS)})))"


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def arpa(*sections: Iterable[str], stated: int = 0) -> Files:
    texts = [[f"-2.5 {words} -0.5" for words in each] for each in sections]
    counts = [f"ngram {n}={stated or len(each)}" for n, each in enumerate(texts, 1)]
    bodies = ["\n".join([f"\\{n}-grams:", *each]) for n, each in enumerate(texts, 1)]
    return {"lm.arpa": "\n".join(["\\data\\", *counts, *bodies, "\\end\\"])}


def all_pairs(count: int) -> Files:
    words = [*WORDS, *(f"w{number}" for number in range(count - len(WORDS)))]
    return arpa(["<s>", "</s>", *words], (f"{a} {b}" for a in words for b in words))


def zipped(name: str, megabytes: int) -> Files:
    return {name: gzip.compress(b"a\n" * (MB // 2)) * megabytes}


def claiming(frames: int) -> Files:
    header = {"descr": "<f4", "fortran_order": False, "shape": (frames, len(TOKENS))}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return {"a.npy": file.getvalue()}


def tokens(count: int) -> Files:
    listed = [*TOKENS, *(chr(0x4E00 + number) for number in range(count - len(TOKENS)))]
    return {"a.npy": noise(2000, count), "tokens.txt": "\n".join(listed)}


def transcribed(said: int, written: int) -> Files:
    """Return the scores of so many sentences of 1.7 s, and a text of so many."""
    return {"a.npy": np.tile(scores_of(TEXT), (said, 1)), "text": f"{TEXT} " * written}


def token_list(text: str, name: str = "tokens.txt") -> Files:
    return {"a.npy": scores_of(TEXT), name: text}


def valued(text: str) -> Files:
    return {"main.gram": "import <list.*>; public <s> = <list> {x};", "list.csv": text}


def script(code: str) -> Files:
    header = "#ABNF 1.0;\nlanguage en; root $s; tag-format <semantics/1.0>;"
    return {"main.abnf": f"{header} $s = a {{!{{ {code} }}!}};"}


def texts(text: str, grammar: Files | None = None) -> Files:
    return {"texts.txt": text, **(grammar or {"main.rules": _LOOP})}


def event(kind: str, payload: bytes = b"", **header: object) -> bytes:
    data = {"rate": RATE, "width": 2, "channels": 1}
    fields = {"type": kind, "data": data, "payload_length": len(payload), **header}
    return json.dumps(fields).encode() + b"\n" + payload


def request(seconds: int) -> Files:
    audio = (np.resize(speech(), seconds * RATE) * 32767).astype("<i2").tobytes()
    return {"sent": event("audio-chunk", audio) + event("audio-stop")}


def rescore(model: Path) -> None:
    Recognizer(_LOOP, "en-gmm", options=Options(lm=str(model))).decode(RECORDING)


def decode_scores(scores: Path) -> None:
    listed = next(scores.parent.glob("tokens.*"), TOKENS)
    list(Recognizer(GRAMMAR, StoredScores(listed)).decode_turns(scores))


def align_scores(scores: Path) -> None:
    align(scores, scores.with_name("text").read_text(), StoredScores(TOKENS))


def interpret(grammar: Path) -> None:
    json.dumps(TextParser(load_grammar(grammar)).parse("a").slots)


def pronounce(dictionary: Path) -> None:
    Lexicon("en", [dictionary]).pronounce("a")


def learn(sentences: Path) -> None:
    learn_weights(sentences.with_name("main.rules"), sentences)


def stream(chunks: Path) -> None:
    """Feed each row as a chunk."""
    live = coffee().stream()
    for chunk in np.load(chunks, "r"):
        live.feed(chunk)
    live.finish()


def serve(sent: Path) -> None:
    wyoming_server.send(sent.read_bytes(), sent.parent)


def edit(buffer: Path) -> None:
    """Open a buffer, and ask for the sample sentences of the rule that it begins with."""
    uri, at = buffer.as_uri(), {"line": 0, "character": 2}
    hover = language_server.message("textDocument/hover", 1, textDocument={"uri": uri}, position=at)
    answers = language_server.session([language_server.opened(uri, buffer.read_text()), hover])
    language_server.check_answers(answers)
    faults = (fault for each in answers for fault in each.get("params", {}).get("diagnostics", ()))
    if errors := [fault["message"] for fault in faults if fault["severity"] == 1]:
        raise RecognizerError(errors[0])


_LANGUAGE_MODELS: Cases = {
    "1 GB in gzip": lambda: zipped("lm.arpa.gz", 1024),
    "a line of 200 MB": lambda: arpa(["a " * 100 * MB]),
    "order 11": lambda: arpa(*([" ".join("a" * n)] for n in range(1, 12))),
    "a header that claims 10^11 n-grams": lambda: arpa(["a", "</s>"], stated=10**11),
    "1,000,000 bigrams": lambda: all_pairs(1000),
}
_ARPA_GRAMMARS: Cases = {
    "10,000 bigrams": lambda: all_pairs(100),
    "1,000,000 bigrams": lambda: all_pairs(1000),
}
_IPA_DICTIONARIES: Cases = {
    "a 40 MB file": lambda: {"a.dict": "a /ə/\n" * 6 * MB},
    "200,000 entries": lambda: {"a.dict": "".join(f"w{n}\t/ˈɡøːtə/\n" for n in range(200_000))},
    "50,000 entries for one word": lambda: {"a.dict": "a /ˈɡøːtə/\n" * 50_000},
    "a pronunciation of 1 MB": lambda: {"a.dict": f"a /{'ə' * MB}/"},
    "2^990 ways to say a word": lambda: {"a.dict": f"a /{'ø' * 990}/"},
    "1,000,000 brackets in a line": lambda: {"a.dict": "a " + "[ə " * 1_000_000},
    "100,000 spaces in a line": lambda: {"a.dict": "a" + " " * 100_000 + "[ə"},
    "100,000 outputs in a line": lambda: {"a.dict": "a" + " [a]b @" * 100_000},
}
_SCORES: Cases = {
    "a header that claims 10^12 frames": lambda: claiming(10**12),
    "21,000,000 numbers": lambda: {"a.npy": np.zeros((725_000, len(TOKENS)), "f2")},
    "pickled objects": lambda: {"a.npy": np.full((9, len(TOKENS)), None)},
    "a minute of ties": lambda: {"a.npy": np.zeros((_MINUTE, len(TOKENS)))},
    "a minute of noise": lambda: {"a.npy": 5 * noise(_MINUTE, len(TOKENS))},
    "2,000 frames of 10,000 tokens": lambda: tokens(10_000),
}
_ALIGNMENTS: Cases = {
    "20 minutes of scores": lambda: transcribed(700, 700),
    "two hours of scores": lambda: transcribed(4200, 4200),
    "60,000 words for one sentence": lambda: transcribed(1, 10_000),
}
_TOKEN_LISTS: Cases = {
    "10,001 tokens": lambda: tokens(10_001),
    "a 2 MB file": lambda: token_list("a\n" * MB),
    "1,000,000 spaces in a line": lambda: token_list("a" + " " * 1_000_000 + "b"),
    "JSON 100,000 deep": lambda: token_list("[" * 100_000, "tokens.json"),
}
_VALUED_LISTS: Cases = {
    "a 40 MB file": lambda: valued("a,1\n" * 10 * MB),
    "1,000,000 columns": lambda: valued("said,value\n" + "a," * 1_000_000),
    "a quotation that is never closed": lambda: valued('"a,1\n' + "b,2\n" * 500_000),
    "100,000 faulty rows": lambda: valued("a,1\n" + "a,b,c\n" * 100_000),
    "100,000 values for one word": lambda: valued("".join(f"a,{n}\n" for n in range(100_000))),
}
_SCRIPTS: Cases = {
    "an endless loop": lambda: script("for (;;) try { for (;;); } catch (e) {}"),
    "endless recursion": lambda: script("(function f() { f(); })();"),
    "endless memory": lambda: script("for (out = []; ; ) out.push(new Array(9999).fill(1));"),
    "an exponential pattern": lambda: script("out = /(a+)+b/.test('a'.repeat(60));"),
    "a value of 2^60 parts": lambda: script("for (var i = 0; i < 60; i++) out = [out, out];"),
    "a value 900 deep": lambda: script("for (var i = 0; i < 900; i++) out = [out];"),
    "brackets 100,000 deep": lambda: script("out = " + "[" * 100_000),
}
_TEXTS: Cases = {
    "a 70 MB file": lambda: texts("a\n" * 35 * MB),
    "1,000,000 lines": lambda: texts("can i have\ntwo tea\n" * 500_000),
    "5,000 lines outside the grammar": lambda: texts("".join(f"a {n}\n" for n in range(5000))),
    "a line of 1,000,000 words": lambda: texts("a " * 1_000_000),
    "a line of 10,000 unknown words": lambda: texts("b " * 10_000),
    "1,000 words of full ambiguity": lambda: texts("a " * 1000, CASES["full ambiguity"]()),
}
_STREAMS: Cases = {
    "an hour of silence in one chunk": lambda: {"a.npy": np.zeros((1, 3600 * RATE), "i2")},
    "chunks of one sample": lambda: {"a.npy": speech()[:, None]},
    "10 minutes of loud noise": lambda: {"a.npy": noise(6000, RATE // 10)},
    "a minute of other speech": lambda: {"a.npy": np.resize(speech()[::-1], (600, RATE // 10))},
}
_REQUESTS: Cases = {
    "an event that claims 100 GB": lambda: {"sent": event("ping", payload_length=10**11)},
    "a header of 100 MB": lambda: {"sent": b"[" * 100 * MB},
    "data 1,000,000 deep": lambda: {"sent": event("ping", b"[" * MB, data_length=MB)},
    "20,000 pings": lambda: {"sent": event("ping") * 20_000},
    "120 s of speech": lambda: request(120),
    "121 s of speech": lambda: request(121),
}
_BUFFERS: Cases = {
    **{name: CASES[name] for name in ("a 40 MB file", "4,000,000 words", "nesting 10,000 deep")},
    **{name: CASES[name] for name in ("an exponential table", "a sentence of 2^60 words")},
    "20,000 faults on one line": lambda: {"a.rules": "(<s> <--> (" + "<t> " * 20_000 + "))"},
}

KINDS: list[tuple[Callable[[Path], object], str, Cases]] = [
    (rescore, "--lm", _LANGUAGE_MODELS),
    (parse, "ARPA grammar", _ARPA_GRAMMARS),
    (parse, "templates", home.TEMPLATES),
    (home.ask, "house", home.HOUSES),
    (pronounce, "IPA dictionary", _IPA_DICTIONARIES),
    (decode_scores, "scores", _SCORES),
    (align_scores, "align", _ALIGNMENTS),
    (decode_scores, "token list", _TOKEN_LISTS),
    (interpret, "valued list", _VALUED_LISTS),
    (interpret, "script", _SCRIPTS),
    (learn, "learn", _TEXTS),
    (stream, "stream", _STREAMS),
    (serve, "serve", _REQUESTS),
    (edit, "lsp", _BUFFERS),
]
