"""Runs on real recordings: causes, sweeps, resumption, jobs and a cluster."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest
import soundfile
from typer.testing import CliRunner

from recognizer import Options, Recognizer, RecognizerError, align, evaluate, train
from recognizer.acoustic.folder import SHIPPED, load_model
from recognizer.acoustic.gmm import GmmScorer
from recognizer.audio import RATE, read_audio
from recognizer.cli import app
from recognizer.errors import GrammarError
from recognizer.evaluation.experiment import Experiment
from recognizer.evaluation.setups import Setup, read_grid, varied
from recognizer.evaluation.stored import Journal, open_journal, open_run, read_settings

SAMPLES = Path(__file__).parents[2] / "samples"
COFFEE, SAID = SAMPLES / "coffee.flac", "can i have a large latte with oat milk please"
WORDS = ("large", "latte", "milk", "please")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Four words cut from a sample, a missing file, a grammar with an include, and their run."""
    folder, samples = tmp_path_factory.mktemp("corpus"), read_audio(COFFEE)
    for word in align(COFFEE, SAID, "en-gmm").words:
        clip = samples[round(word.start * RATE) : round(word.end * RATE)]
        soundfile.write(folder / f"{word.word}.wav", clip, RATE)
    rows = [f"{word}.wav\t{word}\t{speaker}" for speaker in "ab" for word in WORDS]
    rows.insert(1, "gone.wav\tmilk\ta")
    (folder / "m.tsv").write_text("\n".join(["audio\ttext\tspeaker", *rows]))
    (folder / "g.rules").write_text("(:include more.rules)\n(<S> <--> ((:or large latte <more>)))")
    (folder / "more.rules").write_text("(<more> <--> (milk))")
    (folder / "words.dict").write_text("latte L AA T EY\n")
    shutil.copytree(SHIPPED / "en-gmm", folder / "model")
    store(folder, "whole")
    return folder


@pytest.fixture
def corpus(original, tmp_path):
    return shutil.copytree(original, tmp_path / "corpus")


def setup_in(folder, **changes):
    setup = Setup("g", str(folder / "g.rules"), str(folder / "model"), (folder / "words.dict",))
    return replace(setup, **changes)


def store(folder, name, overwrite=False, jobs=1, scheduler=None, **changes):
    experiment = Experiment([setup_in(folder, **changes)], folder / "m.tsv", jobs, scheduler)
    return experiment.store([folder / name], overwrite)[0]


def contents(folder):
    """All of a run but its timings, and the folder that messages name."""
    run = open_run(folder)
    lines = (folder / "results.jsonl").read_text().replace(str(run.settings.root), "").splitlines()
    summaries = [run.summary, *run.summary["speakers"].values()]
    return (
        [json.loads(line) | {"cpu_seconds": None} for line in lines],
        [summary | {"speed": None, "speakers": None} for summary in summaries],
    )


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_each_failure_has_its_cause(tmp_path):
    def outcomes(rules, rows, **options):
        (tmp_path / "g.gram").write_text(f"#JSGF V1.0; grammar g; public <s> = {rules};")
        lines = (f"{COFFEE}\t{row}" for row in rows)
        (tmp_path / "m.tsv").write_text("\n".join(["audio\ttext\tslots", *lines]))
        recognizer = Recognizer(tmp_path / "g.gram", "en-gmm", options=Options(1, **options))
        return evaluate(recognizer, tmp_path / "m.tsv")

    small = SAID.replace("large", "small")
    rules = "can i have a (large | small) {size} latte with oat milk please"
    sizes = [f'\t{{"size": "{size}"}}' for size in ("large", "small", "huge")]
    found = outcomes(rules, [SAID, f"[noise] {small}", "a latte", *sizes])
    assert [o.cause for o in found.outcomes] == [None, "model", "grammar", None, "model", "unknown"]
    assert found.outcomes[1].reference_score < found.outcomes[1].hypotheses[0].score
    assert found.outcomes[1].phone_errors[1:] == (4, 0, 0)  # S M AO L as L AA R JH
    assert (found.to_json()["coverage"], found.to_json()["slot_accuracy"]) == (66.67, 33.33)
    assert outcomes(rules, [SAID], threshold=1).outcomes[0].cause == "rejection"

    # The right sentence starts with a handicap that a narrow beam doesn't let it make up.
    rules = f"/1/ {SAID} | /100000/ can i have a (small | big | tall) (tea | mocha) [please]"
    (pruned,) = outcomes(rules, [SAID], beam=0.5).outcomes
    (kept,) = outcomes(rules, [SAID], beam=50).outcomes
    assert (pruned.cause, kept.cause) == ("search", None)
    assert pruned.reference_score == pytest.approx(kept.hypotheses[0].score, abs=1e-3)


@pytest.mark.parametrize("n_best", [1, 5])
def test_the_cause_model_is_divided_whether_or_not_the_list_has_the_reference(tmp_path, n_best):
    rules = "can i have a (/1/ large | /1e20/ small | /1/ medium) latte with oat milk please"
    grammar = f"#JSGF V1.0; grammar g; public <s> = {rules};"
    rows = (f"{COFFEE}\t{SAID.replace('large', size)}" for size in ("large", "medium", "small"))
    (tmp_path / "m.tsv").write_text("\n".join(["audio\ttext", *rows]))
    options = Options(n_best, "phoneme", beam=200, reject=False, repairs=False)
    found = evaluate(Recognizer(grammar, "en-gmm", options=options), tmp_path / "m.tsv")
    assert [o.finest_cause for o in found.outcomes] == ["weights", "acoustics", None]
    measures = found.to_json()
    assert measures["causes"]["model"] == 2
    assert measures["model_causes"] == {"acoustics": 1, "weights": 1}


@pytest.mark.parametrize("method", ["decode", "parse"])
def test_one_recordings_failure_ends_no_run(corpus, monkeypatch, method):
    experiment = Experiment([setup_in(corpus)], corpus / "m.tsv")

    def fail(*_, **__):
        raise GrammarError("too ambiguous")

    monkeypatch.setattr(Recognizer, method, fail)
    assert experiment.measure()[0]["failed"] == len(experiment.failures)
    assert len(experiment.failures) == (9 if method == "decode" else 1)
    assert experiment.collect(fail) == []
    assert experiment.failures[0] == f"{corpus / 'large.wav'}: too ambiguous"


def test_a_stretch_is_decoded_and_a_long_file_is_refused_unread(corpus):
    with soundfile.SoundFile(corpus / "long.wav", "w", RATE, 1) as file:
        file.write(read_audio(corpus / "milk.wav"))
        seconds = file.tell() / RATE
        file.seek(int(3.8 * 3600 * RATE))  # a hole, which takes no room on the disk
        file.write([0.0])
    rows = f"audio,start,end,text\nlong.wav,0,{seconds},milk\nlong.wav,,,milk\nlong.wav,9,,milk"
    (corpus / "m.tsv").write_text(rows)
    recognizer = Recognizer(corpus / "g.rules", "en-gmm")
    recognizer.decode(corpus / "milk.wav")
    tracemalloc.start()
    found = evaluate(recognizer, str(corpus / "m.tsv"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [each.cause for each in found.outcomes] == [None, "audio", "audio"]
    assert peak < 100e6


def test_every_numeric_option_can_be_swept():
    for name, value in vars(Options()).items():
        if type(value) in (int, float) and name != "n_best":
            assert read_grid([f"{name}={value}"]) == [{name: value}]


def test_a_sweep_scores_audio_once_and_gives_what_separate_runs_give(corpus, monkeypatch):
    points = read_grid(["scale=0.05,0.09", "Word-Cost = 1, 3", "beam=15"])
    setups = [varied(setup_in(corpus), point) for point in points]
    experiment = Experiment(setups, corpus / "m.tsv")
    scored, score = [], GmmScorer.score
    monkeypatch.setattr(GmmScorer, "score", lambda *a: scored.append(1) or score(*a))
    runs = experiment.store([corpus / setup.name for setup in setups])
    assert len(scored) == 8
    assert contents(corpus / "scale=0.09,word_cost=1,beam=15") == contents(corpus / "whole")
    model = load_model("en-gmm")
    model = replace(model, tuning=replace(model.tuning, scale=0.05, word_cost=3))
    alone = Recognizer(corpus / "g.rules", model, lexicon=corpus / "words.dict")
    assert next(runs[1].outcomes()).result.to_json() == alone.decode(corpus / "large.wav").to_json()


@pytest.mark.parametrize(
    "axes",
    [["bean=1"], ["beam"], ["beam=x"], ["beam=nan"], ["beam=0"], ["scale=0"], ["pauses=-1"],
     ["most_tokens=1.5"], ["local_beam=3"], ["lm_weight=2"], ["beam=1", "beam=2"],
     [f"{name}=1,2,3,4,5" for name in ("beam", "scale", "pauses")]],
)  # fmt: skip
def test_a_senseless_sweep_is_refused(axes):
    with pytest.raises(RecognizerError):
        [varied(Setup("g", "g"), point) for point in read_grid(axes)]


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        ("g.rules", "large", "small", "another grammar"),
        ("more.rules", "milk", "silk", "another grammar"),
        ("words.dict", "AA", "AE", "another lexicon"),
        ("m.tsv", "\tplease\tb", "\tpeas\tb", "another manifest"),
        ("model/model.json", '"pause_columns": [', '"pause_columns": [0, ', "another model"),
        ("model/model.json", '"word_cost": ', '"word_cost": 1', "word_cost"),
        ("whole/run.json", '"numpy": "', '"numpy": "0.', "numpy"),
        ("whole/run.json", '"n_best": 5', '"n_best": 6', "n_best 6, not 5"),
    ],
)
def test_results_of_other_files_or_settings_stay_apart(corpus, name, old, new, problem):
    edit(corpus / name, old, new)
    before = {path: path.read_bytes() for path in (corpus / "whole").iterdir()}
    with pytest.raises(RecognizerError, match=problem):
        store(corpus, "whole")
    assert {path: path.read_bytes() for path in (corpus / "whole").iterdir()} == before


def test_changed_audio_needs_overwrite(corpus):
    shutil.copy(corpus / "milk.wav", corpus / "large.wav")
    with pytest.raises(RecognizerError, match=r"large\.wav has changed"):
        store(corpus, "whole")
    first = next(store(corpus, "whole", overwrite=True).outcomes())
    assert first.hypotheses[0].text == "milk"


def test_resuming_redoes_only_what_was_unreadable_or_damaged(corpus):
    before = list(open_run(corpus / "whole").outcomes())
    shutil.copy(corpus / "milk.wav", corpus / "gone.wav")
    edit(corpus / "whole/results.jsonl", '{"number": 4', "\0")
    after = list(store(corpus, "whole").outcomes())
    pairs = enumerate(zip(before, after, strict=True))
    assert [number for number, (a, b) in pairs if a.cpu_seconds != b.cpu_seconds] in ([1, 4], [1])
    store(corpus, "fresh")
    assert contents(corpus / "whole") == contents(corpus / "fresh")


def test_other_folders_and_busy_ones_are_left_alone(corpus):
    with pytest.raises(RecognizerError, match="not a run's, nor empty"):
        store(corpus, "model", overwrite=True)
    busy = open_journal(corpus / "whole", read_settings(corpus / "whole"))
    with busy, pytest.raises(RecognizerError, match="another process"):
        store(corpus, "whole", overwrite=True)
    assert len(open_run(corpus / "whole")) == 9


def test_a_run_resumes_after_a_write_that_fails_halfway(corpus):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    room = (corpus / "whole/results.jsonl").stat().st_size // 2
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(RecognizerError, match="can't write the run"):
            store(corpus, "run")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    store(corpus, "run")
    assert contents(corpus / "run") == contents(corpus / "whole")


def test_the_commands_leave_only_what_they_are_asked_for(corpus, monkeypatch):
    def printed(arguments):
        common = "-g g.rules -m model --lexicon words.dict m.tsv"
        return CliRunner().invoke(app, f"{arguments} {common}", catch_exceptions=False).stdout

    monkeypatch.chdir(corpus)
    monkeypatch.setattr(tempfile, "tempdir", str(corpus))
    before = set(corpus.iterdir())
    plain = printed("eval --by-speaker")
    assert plain == printed("eval --by-speaker --run whole")
    assert [line.split()[:2] for line in plain.splitlines()[-2:]] == [["a", "5"], ["b", "4"]]
    lines = printed("sweep --vary threshold=0,1 --json --report page.html").splitlines()
    rejected = [(each["settings"], each["rejected"] == 8) for each in map(json.loads, lines)]
    assert rejected == [({"threshold": 0}, False), ({"threshold": 1}, True)]
    assert set(corpus.iterdir()) - before == {corpus / "page.html"}


KILLED_AT_THE_FIFTH = """
import os, signal
from recognizer.cli import main
from recognizer.evaluation.stored import Journal
add = Journal.add
Journal.add = lambda *a: os.kill(os.getpid(), signal.SIGKILL) if a[1] == 4 else add(*a)
main()
"""


def test_two_jobs_that_are_killed_and_resumed_give_what_one_unbroken_job_gives(corpus):
    arguments = "eval -g g.rules -m model --lexicon words.dict --jobs 2 --run run m.tsv"
    command = [sys.executable, "-c", KILLED_AT_THE_FIFTH, *arguments.split()]
    environment = os.environ | {"PYTHONPATH": str(SAMPLES.parent)}
    # The pipes close only when the jobs have ended too.
    killed = subprocess.run(command, cwd=corpus, env=environment, capture_output=True, timeout=200)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    saved = (corpus / "run/results.jsonl").read_text().splitlines()
    store(corpus, "run")
    assert (len(saved), saved[3]) == (4, (corpus / "run/results.jsonl").read_text().splitlines()[3])
    assert contents(corpus / "run") == contents(corpus / "whole")


@pytest.fixture(scope="module")
def cluster():
    """A scheduler and two worker processes, which talk by TCP on loopback."""
    distributed = pytest.importorskip("distributed", reason="needs the `cluster` extra")
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **settings) as cluster:
        yield cluster


def test_a_cluster_trains_the_model_that_one_job_trains(corpus, cluster, monkeypatch, hmmlearn):
    from recognizer.training import gmm

    monkeypatch.setattr(gmm, "mixture_sizes", lambda _: [1, 2])
    train(corpus / "m.tsv", corpus / "here")
    before = cluster.scheduler.n_tasks
    train(corpus / "m.tsv", corpus / "there", scheduler=cluster.scheduler_address)
    assert cluster.scheduler.n_tasks > before
    for file in (corpus / "here").iterdir():
        assert file.read_bytes() == (corpus / "there" / file.name).read_bytes()


def test_a_worker_with_other_files_is_refused(corpus, cluster):
    experiment = Experiment([setup_in(corpus)], corpus / "m.tsv", 1, cluster.scheduler_address)
    edit(corpus / "more.rules", "milk", "silk")
    with pytest.raises(RecognizerError, match="a worker has another grammar"):
        experiment.measure()


def test_a_cluster_gives_the_same_even_if_a_worker_is_killed(corpus, cluster, monkeypatch):
    header, rows = (corpus / "m.tsv").read_text().split("\n", 1)
    (corpus / "m.tsv").write_text("\n".join([header, *[rows] * 5]))
    store(corpus, "here")
    store(corpus, "there", scheduler=cluster.scheduler_address)
    assert contents(corpus / "there") == contents(corpus / "here")
    victim, add = cluster.workers[0].pid, Journal.add

    def add_and_kill(journal, number, outcome):
        add(journal, number, outcome)
        if number == 2:
            os.kill(victim, signal.SIGKILL)

    monkeypatch.setattr(Journal, "add", add_and_kill)
    store(corpus, "bereft", scheduler=cluster.scheduler_address)
    assert cluster.workers[0].pid != victim
    assert contents(corpus / "bereft") == contents(corpus / "here")
