import json
from pathlib import Path

import pytest

from tests.systems import garbled, sentences

METHODS = ["select", "network", "memt"]
TRUTH = {"dev": sentences(90, 1), "test": sentences(60, 2)}


def lines(path):
    return Path(path).read_text().splitlines()


def results():
    return json.loads(Path("work/results.json").read_text())


@pytest.fixture
def systems(write):
    """Write `dev.NAME.txt` and `test.NAME.txt` with each system's error rate, and references."""

    def systems(**rates):
        for name, truth in TRUTH.items():
            write(f"{name}.ref", "\n".join(truth) + "\n")
            for system, rate in rates.items():
                write(f"{name}.{system}.txt", "\n".join(garbled(truth, rate, name + system)) + "\n")

    return systems


@pytest.fixture
def combine(repass):
    def combine(*more, test="abc", dev="abc", status=0):
        arguments = ["--test", *(f"test.{name}.txt" for name in test), "--ref", "test.ref"]
        if dev:
            arguments += ["--dev", *(f"dev.{name}.txt" for name in dev), "--dev-ref", "dev.ref"]
        return repass("combine", *arguments, "--work", "work", *more, status=status)

    return combine


@pytest.mark.parametrize("dev", ["", "abc"])
@pytest.mark.parametrize("method", METHODS)
def test_each_method_beats_the_best_system(systems, combine, method, dev):
    systems(a=0.12, b=0.1, c=0.12)
    table = combine("--method", method, dev=dev).out
    test = results()["sets"]["test"]
    assert test["metric"] == "wer"
    assert test["final"] < min(test["systems"].values())
    assert test["first_pass"] == test["systems"][test["baseline"]]
    assert method in table
    assert len(lines("work/output/test.txt")) == 60


@pytest.mark.parametrize("method", METHODS)
def test_identical_inputs_give_that_input_back(repass, write, method):
    text = "He said, “No.”\n\n  odd   spacing &amp; (one bracket\n你好，世界。\nIt's 3.5%!\n"
    files = [write(f"{name}.txt", text) for name in "abc"]
    repass("combine", "--test", *files, "--method", method, "--work", "work")
    assert Path("work/output/test.txt").read_text() == text


@pytest.mark.parametrize("method", METHODS)
def test_copies_do_not_outvote_the_rest_and_a_weak_system_does_not_hurt(
    systems, combine, write, method
):
    def error(test):
        combine("--method", method, test=test, dev="")
        return results()["sets"]["test"]["final"]

    systems(a=0.15, b=0.15, c=0.15, w=0.8)
    for name in "xyz":
        write(f"test.{name}.txt", "\n".join(garbled(lines("test.a.txt"), 0.01, name)) + "\n")
    assert max(error("abcxyz"), error("abcw")) < error("abc") + 1


def test_with_no_method_named_dev_chooses_one(systems, combine):
    systems(a=0.12, b=0.1, c=0.12)
    combine()
    (step,) = results()["passes"]
    tried = step["tuning"]["methods"]
    assert step["method"] == min(tried, key=tried.get) == "network"


def test_when_nothing_beats_the_best_system_it_is_returned(systems, combine):
    systems(a=0.5, b=0, c=0.5)
    assert "No combination beats 'b' alone on dev" in combine().err
    assert lines("work/output/test.txt") == lines("test.b.txt")
    assert results()["passes"][0]["method"] == "single"


def test_systems_pair_up_by_name_in_any_order(systems, combine):
    systems(a=0.5, b=0, c=0.5)
    combine("--method", "select", test="bca")
    assert lines("work/output/test.txt") == TRUTH["test"]


def test_unlike_names_pair_up_by_place_with_a_warning(systems, combine):
    systems(a=0.5, b=0, c=0.5, x=0.5, y=0, z=0.5)
    assert "paired in the order given" in combine("--method", "select", test="xyz").err
    assert lines("work/output/test.txt") == TRUTH["test"]


@pytest.mark.parametrize("test", ["ab", "abx"])
def test_dev_and_test_need_the_same_systems(systems, combine, test):
    systems(a=0.1, b=0.1, c=0.1, x=0.1)
    error = combine(test=test, status=2).err
    assert "dev.c.txt" in error
    assert "test.b.txt" in error


@pytest.mark.parametrize("method", METHODS)
def test_stored_weights_give_the_same_output_and_refuse_other_systems(systems, combine, method):
    systems(a=0.12, b=0.1, c=0.12, x=0.1)
    combine("--method", method)
    again = ("--weights", "work/weights/1.json", "--work", "again")
    combine(*again, dev="", test="cab")
    assert lines("again/output/test.txt") == lines("work/output/test.txt")
    error = combine(*again, dev="", test="abx", status=2).err
    assert "are for the systems a, b, c, but the input has a, b, x" in error


def test_a_second_run_tunes_nothing_and_gives_the_same(systems, combine):
    systems(a=0.12, b=0.1, c=0.12)
    first, second = combine(), combine()
    assert "Tuning" in first.err
    assert "Tuning" not in second.err
    assert first.out == second.out


def test_every_id_is_written_though_systems_lack_some(repass, write):
    files = [
        write("a", "u1 one two\nu3 five\n"),
        write("b", "u1 one two\nu2 three four\nu3\n"),
        write("c", "u2 three four\nu3 five\n"),
    ]
    repass("combine", "--test", *files, "--work", "work")
    assert lines("work/output/test.txt") == ["one two", "three four", "five"]
    assert [json.loads(line)["id"] for line in lines("work/output/test.jsonl")] == [
        "u1",
        "u2",
        "u3",
    ]


def test_ctm_in_gives_ctm_out(repass, write):
    said = {"a": "we sell cars", "b": "we tell cars", "c": "he sell cars"}
    for name, text in said.items():
        write(name, "".join(f"call A {at}.0 0.5 {w}\n" for at, w in enumerate(text.split())))
    repass("combine", "--test", *said, "--work", "work")
    words = [line.split() for line in lines("work/output/test.ctm")]
    assert [(float(w[2]), w[4]) for w in words] == [(0, "we"), (1, "sell"), (2, "cars")]
    assert float(words[2][5]) > float(words[1][5])


def test_a_crowd_may_have_other_workers_in_test(repass, write):
    for name, truth in TRUTH.items():
        segments = [
            {
                "ref": line,
                "hyps": [
                    {
                        "system": f"{name}{(at + n) % 9}",
                        "text": garbled([line], 0.15, at * 9 + n)[0],
                    }
                    for n in range(4)
                ],
            }
            for at, line in enumerate(truth)
        ]
        write(f"{name}.jsonl", "".join(json.dumps(segment) + "\n" for segment in segments))
    repass("combine", "--test", "test.jsonl", "--dev", "dev.jsonl", "--work", "work")
    test = results()["sets"]["test"]
    assert test["final"] < test["first_pass"] / 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--test", "test.a.txt"], "one hypothesis for each segment"),
        (["--test", "test.a.txt", "dev.b.txt"], "dev.b.txt: 90 segments, but test.a.txt has 60"),
        (["--test", "test.a.txt", "gone.txt"], "gone.txt: no such file"),
        (
            ["--test", "test.a.txt", "test.ref", "--ref", "test.ref"],
            "as a system and as references",
        ),
        (["--test", "test.?.txt", "--dev", "dev.?.txt"], "no references to tune on"),
        (["--test", "test.?.txt", "--dev-ref", "dev.ref"], "--dev-ref needs --dev"),
        (["--test", "test.?.txt", "-f", "agreement=length"], "already a column 'agreement'"),
        (["--test", "test.?.txt", "--method", "netwrk"], "Did you mean 'network'?"),
        (["--test", "test.?.txt", "--method", "memt", "-f", "length"], "only `select` weighs"),
        (
            ["--test", "test.?.txt", "--method", "select", "--lm", "test.ref"],
            "for network and memt",
        ),
        (["--test", "test.?.txt", "--method", "select,depth=0"], "at least 1"),
        (["--test", "test.?.txt", "--weights", "test.ref"], "not the weights of a combination"),
    ],
)
def test_bad_input_is_named(systems, repass, arguments, message):
    systems(a=0.1, b=0.1)
    assert message in repass("combine", *arguments, "--work", "work", status=2).err


CHAIN = """\
metric = ["wer", "chrf"]

[sets]
dev  = { systems = { one = "dev.jsonl", two = "dev.jsonl" } }
test = { systems = { one = "test.jsonl", two = "test.jsonl" } }

[features]
lm = { use = "ngram", train = "text.txt" }

[[passes]]
use = "rescore"
only = "two"
features = ["lm"]
tune = {}

[[passes]]
use = "network"
lm = "lm"
weights = { two = 5 }

[[passes]]
use = "rescore"
features = ["length"]
tune = {}
"""


def test_systems_are_rescored_apart_then_combined_then_rescored(repass, toy, write):
    table = repass("run", write("p.toml", CHAIN), "--work", "work").out
    test = results()["sets"]["test"]
    assert test["first_pass"] > test["passes"][0] == test["final"] == 0
    assert test["other_metrics"][0]["final"] == 100
    assert "CHRF" in table
    assert sorted(path.name for path in Path("work/weights").iterdir()) == ["1.two.json", "3.json"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('only = "two"', 'only = "twoo"', "p.toml:12: key 'only': there is no system 'twoo'"),
        ('"network"\nlm = "lm"\nweights = { two = 5 }', '"lowercase"', "never made one"),
        ("two = 5", "three = 5", "names no system: 'three'"),
        ('"network"', '"netwerk"', "Did you mean 'network'?"),
        ('lm = "lm"', 'ml = "lm"', "unknown key 'ml'"),
        ("dev  = { systems", 'dev  = { nbest = "dev.jsonl", systems', "either `nbest`"),
    ],
)
def test_a_faulty_chain_is_refused(repass, toy, write, old, new, message):
    write("p.toml", CHAIN.replace(old, new))
    assert message in repass("run", "p.toml", "--work", "work", status=2).err


def test_a_system_may_come_from_standard_input(systems, repass):
    systems(a=0.1, b=0.1, c=0.1)
    arguments = ("--test", "-", "test.b.txt", "test.c.txt", "--ref", "test.ref", "--work", "work")
    repass("combine", *arguments, stdin=Path("test.a.txt").read_bytes())
    assert results()["sets"]["test"]["gain"] > 0


@pytest.mark.parametrize("method", METHODS)
def test_accents_vote_together_in_either_unicode_form(repass, write, method):
    texts = [
        "Nous avons un the ici.",
        "Nous avons un th\u00e9 ici.",
        "Nous avons un the\u0301 ici.",
    ]
    files = [write(name, f"{text}\n") for name, text in zip("abc", texts, strict=True)]
    repass("combine", "--test", *files, "--method", method, "--work", "work")
    assert lines("work/output/test.txt")[0] in texts[1:]


def test_a_last_search_lists_only_what_is_kept_and_that_is_the_same(systems, combine):
    systems(a=0.3, b=0.3, c=0.3)
    combine("--method", "memt,top=300", "--keep", "3", dev="")
    kept = lines("work/output/test.jsonl")
    combine("--method", "memt", "--keep", "3", dev="")
    assert lines("work/output/test.jsonl") == kept
    (exported,) = json.loads(Path("work/export.json").read_text())["bundle"]["passes"]
    assert exported["part"]["options"]["top"] == 3


def test_a_function_is_weighed_by_a_table_a_dev_set_or_stored_weights(systems, combine, write):
    systems(a=0.3, b=0.3, c=0.3)
    right = set(TRUTH["dev"] + TRUTH["test"])
    write("mine.py", f"def known(text):\n    return float(text in {right!r})\n")
    for name, truth in TRUTH.items():  # `c` is right on every third line, and is outvoted
        worst = garbled(truth, 0.6, name)
        own = [(worst, truth)[at % 3 == 0][at] for at in range(len(truth))]
        write(f"{name}.c.txt", "\n".join(own) + "\n")
        write(f"{name}.b.txt", "\n".join(garbled(lines(f"{name}.a.txt"), 0.05, 0)) + "\n")
    feature = ("-f", "mine.py:known")
    assert "--weights known=1" in combine(*feature, dev="", status=2).err
    stored = ("--weights", "work/weights/1.json", "--work", "again")
    for dev, more in [("", ("--weights", "known=50")), ("abc", ()), ("", stored)]:
        combine(*feature, *more, dev=dev)
        folder = "again" if more is stored else "work"
        assert lines(f"{folder}/output/test.txt")[::3] == TRUTH["test"][::3]
