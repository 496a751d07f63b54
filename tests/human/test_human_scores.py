import json
import random
from pathlib import Path

import pytest

import repass as api
from repass.errors import RepassError

RECIPE = Path(__file__).parents[2] / "recipes" / "judged.toml"
LINES, SYSTEMS = 90, {"a": 0.0, "b": 0.6, "c": 0.2}  # each with its mean quality
DEV = ["--dev", "tune/systems/*", "--dev-ref", "tune/human.tsv", "--test", "test/systems/*"]


def text(system, line):
    word = {"a": "red", "b": "old", "c": "new", "d": "big"}[system]
    return f"The {word} house is number {line}."


def table(scores):
    return "".join(f"{system}\t{line}\t{score:.4f}\n" for (system, line), score in scores.items())


@pytest.fixture
def quality(write):
    """Writes two sets, where people scored the first 60 lines. One estimate follows them."""
    rng, sets = random.Random(1), {}
    for name in ("tune", "test"):
        lines = range(1, LINES + 1)
        sets[name] = true = {(s, n): rng.gauss(SYSTEMS[s], 1) for s in SYSTEMS for n in lines}
        for system in SYSTEMS:
            write(f"{name}/systems/{system}.txt", "".join(f"{text(system, n)}\n" for n in lines))
        write(f"{name}/source.txt.gz", "".join(f"Das Haus hat die Nummer {n}.\n" for n in lines))
        write(f"{name}/human.tsv", table({key: q for key, q in true.items() if key[1] <= 60}))
        write(f"{name}/qe/good.tsv", table({key: rng.gauss(q, 0.3) for key, q in true.items()}))
        write(f"{name}/qe/noise.tsv", table({key: rng.random() for key in true}))
    return sets


def output(work="work"):
    return Path(work, "output/test.txt").read_text().splitlines()


def share_of_best(quality, texts):
    best = [max(SYSTEMS, key=lambda s: quality["test"][s, n]) for n in range(1, LINES + 1)]
    return sum(texts[at] == text(system, at + 1) for at, system in enumerate(best)) / LINES


def test_the_recipe_follows_the_good_estimate_whatever_the_test_scores(repass, quality, write):
    def run():
        repass("run", RECIPE, "--var", f"data={Path.cwd()}", "--work", "work")
        return output(), json.loads(Path("work/results.json").read_text())["sets"]["test"]

    chosen, scores = run()
    assert share_of_best(quality, chosen) > 0.75
    by_text = {text(*key): score for key, score in quality["test"].items()}
    assert scores["final"] == pytest.approx(sum(map(by_text.get, chosen[:60])) / 60, abs=1e-3)
    write("test/human.tsv", table({key: -score for key, score in quality["test"].items()}))
    assert run()[0] == chosen
    Path("test/human.tsv").unlink()
    assert run()[0] == chosen
    write("test/qe/good.tsv", table({key: -score for key, score in quality["test"].items()}))
    assert share_of_best(quality, run()[0]) < 0.2  # the cache sees what a pattern matches


def test_with_no_gain_the_best_scored_system_is_kept(repass, quality, write):
    for name in quality:
        write(f"{name}/systems/d.txt", "".join(f"{text('d', n + 1)}\n" for n in range(LINES)))
    Path("dev").symlink_to("tune")
    done = repass("combine", *DEV, "-f", "qe=column:{set}/qe/noise.tsv", "--work", "work")
    assert output() == [text("b", n + 1) for n in range(LINES)]
    assert "nobody scored them: d" in done.err


def test_the_next_best_system_stands_in_for_a_failed_line(repass, quality, write):
    write("test/systems/b.txt", "\n" + "".join(f"{text('b', n + 1)}\n" for n in range(1, LINES)))
    write("tune/human.tsv", table({(s, n): SYSTEMS[s] for s in SYSTEMS for n in range(1, 61)}))
    repass("combine", *DEV, "--work", "work")
    assert output()[:2] == [text("c", 1), text("b", 2)]


def test_the_best_system_is_not_one_that_stand_ins_flatter(repass, quality, write):
    write("tune/systems/c.txt", "\n" * 30 + "".join(f"{text('c', n)}\n" for n in range(31, 91)))
    means = {"a": [0, 0], "b": [1, 1], "c": [-9, 1.5]}
    scores = {(s, n): means[s][n > 30] for s in means for n in range(1, 61)}
    write("tune/human.tsv", table(scores))
    repass("combine", *DEV, "--work", "work")
    (record,) = json.loads(Path("work/results.json").read_text())["passes"]
    assert record["tuning"]["best_system"] == "b"


def test_a_bundle_chooses_as_the_run_did_from_a_list_that_score_gave_the_columns(
    repass, quality, write
):
    repass("run", RECIPE, "--var", f"data={Path.cwd()}", "--work", "work")
    repass("export", "work", "-o", "bundle")
    hyps = [[{"system": s, "text": text(s, n + 1)} for s in SYSTEMS] for n in range(LINES)]
    write("list.jsonl", "".join(json.dumps({"hyps": own}) + "\n" for own in hyps))
    repass("score", "list.jsonl", "-f", "qe=column:test/qe/*", "-o", "scored.jsonl")
    done = repass("apply", "bundle", "scored.jsonl", "--source", "test/source.txt.gz")
    assert done.out.splitlines() == output()


def test_estimates_choose_with_no_dev_set(repass, quality):
    flags = ["-f", "qe=column:test/qe/g*", "--weights", "qe=1,agreement=0", "--work", "work"]
    repass("combine", "--test", "test/systems/*", *flags)
    assert share_of_best(quality, output()) > 0.75


def test_a_bundle_holds_no_scores(repass, quality):
    repass("combine", *DEV, "--work", "work")
    repass("export", "work", "-o", "bundle")
    stored = b"".join(file.read_bytes() for file in Path("bundle").rglob("*") if file.is_file())
    assert b"human" in stored and b"house" not in stored
    assert f"{quality['tune']['b', 1]:.4f}".encode() not in stored


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-f", "qe=column:{set}/hum*"], "so they are no feature"),
        (["--method", "memt"], "only `select`"),
        (["--metric", "bleu"], "scores but no references"),
    ],
)
def test_what_scores_cannot_do_is_refused(repass, quality, flags, cause):
    Path("dev").symlink_to("tune")
    assert cause in repass("combine", *DEV, *flags, "--work", "work", status=2).err


def test_rescore_tunes_a_list_to_scores_by_rank(repass, write):
    rng = random.Random(0)
    rows = [[(f"w{n} v{rank}", rng.random()) for rank in range(3)] for n in range(40)]
    hyps = [[{"text": t, "score": -at, "q": q} for at, (t, q) in enumerate(own)] for own in rows]
    write("list.jsonl", "".join(json.dumps({"hyps": own}) + "\n" for own in hyps))
    rated = {
        (f"rank{at + 1}", n + 1): rng.gauss(q, 0.1)
        for n, own in enumerate(rows)
        for at, (_, q) in enumerate(own)
    }
    write("human.tsv", table(rated))
    flags = ["--dev-ref", "human.tsv", "--metric", "human", "--work", "work"]
    repass("rescore", "list.jsonl", "--dev", "list.jsonl", *flags)
    best = [max(own, key=lambda row: row[1])[0] for own in rows]
    assert sum(map(str.__eq__, output(), best)) >= 36


@pytest.fixture
def small(write):
    """Both systems wrote the first line alike, but were scored differently for it."""
    write("a.txt", "same\na two\na three\na four\n")
    write("b.txt", "same\nb two\nb three\nb four\n")
    write("human.tsv", "a\t1\t0\nb\t1\t-2\na\t2\t-5\nb\t2\t-1\na\t4\t-1\n")


def scores_in(outcome):
    return {(r["system"], r["metric"]): r["score"] for r in json.loads(outcome.out)["rows"]}


def test_eval_gives_a_system_its_own_mean_and_another_output_that_of_its_texts(
    repass, small, write
):
    write("mix.txt", "same\nb two\nunscored\na four\n")
    write("new.txt", "same\nx\ny\nz\n")
    files = ["a.txt", "b.txt", "mix.txt", "new.txt"]
    done = repass("eval", *files, "--ref", "human.tsv", "--metric", "human", "--json")
    assert scores_in(done) == {("a", "human"): -2, ("b", "human"): -1.5, ("mix", "human"): -1}
    assert "'b' has a score on 2 of the 3" in done.err and "a score: new" in done.err


def test_eval_gives_one_system_an_interval_of_its_scored_lines_alone(repass, write):
    write("a.txt", "".join(f"line {n}\n" for n in range(200)))
    write("human.tsv", "a\t1\t80\na\t2\t90\na\t3\t85\n")
    done = repass("eval", "a.txt", "--ref", "human.tsv", "--metric", "human", "--json")
    (row,) = json.loads(done.out)["rows"]
    assert 80 <= row["low"] < row["score"] == 85 < row["high"] <= 90


def test_tables_go_beside_references_and_are_chosen_by_name(repass, small, write):
    write("comet.tsv", "a\t1\t0.5\na\t2\t0.25\n")
    flags = ["a.txt", "--ref", "a.txt", "human.tsv", "comet.tsv", "--json", "--metric"]
    assert "table=comet" in repass("eval", *flags, "scores", status=2).err
    done = repass("eval", *flags, "scores,table=comet", "--metric", "chrf")
    assert scores_in(done) == {("a", "scores"): 0.375, ("a", "chrf"): 100}


def test_python_takes_scores_as_lists_and_lower_may_be_better():
    systems = {s: [text(s, n) for n in range(30)] for s in "abc"}
    errors = {"a": [3] * 30, "b": [2, None] * 15, "c": [1] * 30}
    scores, metric = api.human_scores(errors, systems), "human,higher_is_better=false"
    assert api.evaluate(systems, scores, metric)["c"].gain == 2
    tuned = {"dev": systems, "dev_references": scores}
    assert api.combine_systems(systems, metric=metric, **tuned) == systems["c"]
    assert api.combine_systems(systems, **tuned) == systems["a"]
    with pytest.raises(RepassError, match="2 entries for 30 segments"):
        api.human_scores({"a": [1, 2]}, systems)
