"""What the page says of a run must be so."""

import json
from pathlib import Path

import pytest

from repass.combine.memt.decode import GENERAL, system_columns
from repass.report import subsets
from tests.report.pages import SETS, ids, lists, rescored, segment
from tests.systems import garbled, sentences

RATES = {"good": 0.1, "fair": 0.2, "poor": 0.3, "bad": 0.5}


@pytest.fixture
def systems(write):
    for name, seed in (("dev", 1), ("test", 2)):
        right = sentences(60, seed)
        write(f"{name}.ref", "\n".join(right) + "\n")
        for at, (system, rate) in enumerate(RATES.items()):
            write(f"{name}/{system}.txt", "\n".join(garbled(right, rate, 9 * seed + at)) + "\n")


def combined(repass, names, *more, work="work"):
    files = [f"test/{name}.txt" for name in names]
    repass("combine", "--test", *files, "--metric", "wer", *more, "--work", work)
    return json.loads(Path(work, "results.json").read_text())


def pipeline(head="", tune="", sets=("test",)):
    tables = "".join(f'{n} = {{ systems = "{n}/*.txt", ref = "{n}.ref" }}\n' for n in sets)
    return f'metric = "wer"\n{head}\n[sets]\n{tables}[[passes]]\nuse = "network"\n{tune}'


@pytest.mark.parametrize("method", ["select", "network", "mbr"])
def test_the_loss_without_a_system_is_that_of_a_run_without_it(repass, systems, method):
    flags = ("--ref", "test.ref", "--method", method)
    results = combined(repass, RATES, *flags)
    found, final = results["analysis"]["subsets"], results["sets"]["test"]["final"]
    without = combined(repass, [*RATES][1:], *flags, work="other")["sets"]["test"]["final"]
    assert found["left_out"]["good"]["gain"] == pytest.approx(without - final)
    assert found["left_out"]["good"]["low"] > 0 and set(found["left_out"]) == set(RATES)
    assert [len(each["systems"]) for each in found["best"]] == [1, 2, 3, 4]
    assert found["best"][0]["systems"] == ["good"]
    assert found["best"][-1]["score"] == pytest.approx(final)


def test_the_page_lists_every_system_s_worth_and_says_who_chose(repass, systems, visit):
    combined(repass, RATES, "--ref", "test.ref")
    page = visit()
    assert page.locator(".reply").nth(1).inner_text() == "good"
    assert sorted(page.locator(".losses tbody th").all_inner_texts()) == sorted(RATES)
    assert page.locator(".losses tbody .small:visible").count() == 4  # the intervals
    assert page.locator(".subsets tbody th").all_inner_texts() == ["1", "2", "3", "4"]
    assert "chosen by these same references" in page.inner_text("#systems")


def test_with_a_dev_set_subsets_never_see_the_test_set(run, write, systems, visit):
    text = pipeline(tune="tune = {}\nvote = 'plain'", sets=("test", "dev"))
    before = run(text)["analysis"]["subsets"]
    write("test.ref", Path("test/bad.txt").read_text())
    assert run(text)["analysis"]["subsets"] == before and before["on"] == "dev"
    assert "same references" not in visit().inner_text("#systems")


def test_the_work_on_subsets_is_bounded(run, systems, visit, monkeypatch):
    size = sum(len(path.read_text()) for path in Path("test").iterdir())
    monkeypatch.setitem(subsets._BUDGETS, "network", (0, 3.5))
    tried, gather = [], subsets.votes_with_trust
    monkeypatch.setattr(subsets, "votes_with_trust", lambda n, *a: tried.append(n) or gather(n, *a))
    assert run(pipeline())["analysis"]["subsets"]["segments"] == 30
    assert sum(len(text) for nbest in tried[1:] for text in nbest.texts) <= 3.5 * size
    assert "a sample of 30 segments" in visit().inner_text("#systems")
    assert run(pipeline('ablation = "full"'))["analysis"]["subsets"]["segments"] == 60
    assert run(pipeline("ablation = false"))["analysis"]["subsets"] is None
    assert "was not measured" in visit().inner_text(".answers")


def test_recordings_are_sampled_in_pieces_and_many_systems_in_order(run, write, monkeypatch):
    right = sentences(400, 1)
    write("test.ref", " ".join(right) + "\n")
    for at in range(5):
        write(f"test/s{at}.txt", " ".join(garbled(right, 0.1 + at / 10, at)) + "\n")
    monkeypatch.setitem(subsets._BUDGETS, "network", (0, 5))
    found = run(pipeline())["analysis"]["subsets"]
    assert found["pieces"] and not found["every_subset"] and 20 < found["segments"] < 48
    assert found["best"][2]["systems"] == ["s0", "s1", "s2"]


def test_a_small_group_that_lost_is_named_and_comes_first(run, write, visit):
    def spoke(speaker, count, first, second):
        return [
            segment(f"{speaker}{n}x", "a b", first, second, speaker=speaker) for n in range(count)
        ]

    others = spoke("Al", 20, "a c", "a b") + spoke("Bo", 20, "a b", "a b")
    rescored(run, write, others + spoke("Zoe", 6, "a b", "a c"))
    page = visit()
    assert "Worst for speaker Zoe: −50.00, in only 6 segments" in page.inner_text(".answers")
    assert page.locator("#groups tbody th").all_inner_texts() == ["Zoe", "Bo", "Al"]


def test_with_no_references_no_system_is_called_best(repass, systems, visit):
    results = combined(repass, ["bad", "good", "fair"])
    page = visit()
    page.locator(".segment summary").first.click()
    page.wait_for_selector(".detail")
    assert "best system" not in page.inner_text("main").lower()
    assert f"from {results['sets']['test']['baseline']}, the first system" in page.inner_text(
        ".hero"
    )


def test_nothing_earned_a_loss(run, write, visit):
    lists(write, "dev", [segment(f"d{n}", f"a{n} b", f"a{n} c", f"a{n} b") for n in range(30)])
    lists(write, "test", [segment(f"t{n}", f"e{n} c", f"e{n} c", f"e{n} b") for n in range(30)])
    Path("dev.jsonl").write_text(Path("dev.jsonl").read_text().replace('"a1 b", "h', '"a1 c", "h'))
    results = run(f'metric = "wer"\n{SETS}[[passes]]\nuse = "rescore"\ntune = {{}}\n')
    assert results["sets"]["test"]["gain"] == -50
    said = visit().inner_text(".answers")
    assert "earned" not in said and "Nothing was gained" in said and "did not carry over" in said


def test_a_change_of_spaces_is_shown(run, write, visit):
    old, new = "我 们 今 天 去 北京大学", "我们今天去北京大学"
    rescored(run, write, [segment("a", new, old, new)], "cer")
    page = visit()
    assert page.locator(".segment del").all_text_contents() == [" "] * 5
    page.locator(".segment summary").click()
    page.wait_for_selector(".detail")
    assert page.locator(".detail dd").all_inner_texts() == [new, old, new]


def test_an_effect_against_the_segment_s_own_score_is_explained(run, write, visit):
    long = "one two three four five six seven eight nine ten"
    segments = [segment("short", f"{long} {long}", long, long)]
    segments += [segment("odd", "a b c d e f", "p q r s t u v w x y z", "a b")]
    segments += [segment("plain", long, "one two three", long)]
    (odd, _) = rescored(run, write, segments, "bleu")["analysis"]["sets"]["test"]["changes"]
    assert odd["final"] > odd["first_pass"] and odd["effect"] < 0
    page = visit()
    assert ids(page) == ["plain", "odd"]
    (why,) = page.locator(".segment:last-child .why, .segment:first-child .why").all_inner_texts()
    assert why.startswith("Its own BLEU got better, but it makes the set's worse.")


def test_a_method_s_weights_are_explained(repass, systems, visit):
    dev = ["--dev", *(f"dev/{name}.txt" for name in RATES), "--dev-ref", "dev.ref"]
    combined(repass, RATES, *dev, "--method", "select", "-f", "length")
    page = visit()
    assert "likeness to" in page.inner_text("#weights")
    page.evaluate("results.passes[0] = { method: 'memt' }")
    names = [*GENERAL, *system_columns(["a"])]
    assert all(page.evaluate("(names) => names.map((name) => columnMeaning(0, name))", names))


def test_an_untuned_winner_does_not_get_the_tuned_method_s_score(repass, write, systems, visit):
    write("dev.ref", "\n".join(sentences(15, 1)) + "\n")
    for at, name in enumerate(RATES):  # equally good, so that there is nothing to tune
        write(f"dev/{name}.txt", "\n".join(garbled(sentences(15, 1), 0.2, at)) + "\n")
    dev = ["--dev", *(f"dev/{name}.txt" for name in RATES), "--dev-ref", "dev.ref"]
    tuning = combined(repass, RATES, *dev, "--method", "select")["passes"][0]["tuning"]
    assert not tuning["tuned"]
    chosen = visit().locator("#weights tr:has(.tag)").inner_text().split()
    assert chosen == ["select,", "untuned", "chosen", f"{tuning['dev_score']:.2f}"]
