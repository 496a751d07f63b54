"""Lattices through the command line: ranking, converting, MBR decoding and combining."""

import json
import math
from pathlib import Path

import pytest


def archive(*segments):
    """Kaldi's text of lattices with separate paths, each a text and its probability."""
    lines = []
    for at, paths in enumerate(segments):
        lines.append(f"u{at} ")
        for path, (text, chance) in enumerate(paths.items()):
            nodes = [0, *range(10 * path + 2, 10 * path + 1 + len(text.split())), 1]
            for source, target, word in zip(nodes, nodes[1:], text.split(), strict=False):
                cost = 0 if source else -math.log(chance)
                lines.append(f"{source} {target} {word} {cost:.6f},0,1_1_1_1_1")
        lines += ["1 0,0,", ""]
    return "\n".join(lines) + "\n"


# No path has the likeliest word of every place.
SPLIT = {"a x c": 0.4, "y b c": 0.3, "a b z": 0.3}
WIDE = "".join(f"w{n} 0.6 v{n} 0.4\n" for n in range(6))  # 64 paths


def firsts(work="out"):
    lines = Path(work, "output/test.jsonl").read_text().splitlines()
    return [json.loads(line)["hyps"][0] for line in lines]


def test_info_gives_the_density_and_the_oracle_of_all_paths(repass, write):
    write("net", WIDE), write("ref", "v0 v1 v2 v3 v4 no\n")
    summary = json.loads(repass("info", "net", "--ref", "ref", "--json").out)
    assert summary["lattices"] == {"nodes": 7, "arcs": 12, "density": 2}
    assert summary["oracle"]["lattices"] == pytest.approx(100 / 6)
    assert summary["oracle"]["depths"]["10"] > 60


def test_weights_choose_among_all_paths(repass, write):
    write("net", WIDE), write("weights", '{"weights": {"score": -1}}')
    assert repass("rerank", "net", "--weights", "weights").out == "v0 v1 v2 v3 v4 v5\n"


def test_convert_gives_as_many_distinct_paths_as_are_asked_for(repass, write):
    record = json.loads(repass("convert", write("net", WIDE), "--top", 50, "-o", "-").out)
    assert len({hyp["text"] for hyp in record["hyps"]}) == 50
    assert "repass_lattice" not in record


def test_our_own_format_keeps_the_whole_lattice(repass, write):
    repass("convert", write("net", WIDE), "-o", "net.jsonl")
    repass("convert", "net.jsonl", "--top", 99, "-o", "all.nbest")
    assert len(Path("all.nbest").read_text().splitlines()) == 64
    write("bad.jsonl", Path("net.jsonl").read_text().replace('"to":[1,', '"to":['))
    assert "bad.jsonl:1: " in repass("rerank", "bad.jsonl", status=2).err


def test_convert_gives_a_confusion_network_that_can_be_read(repass, write):
    repass("convert", write("lat", archive(SPLIT)), "-o", "out.cnet")
    slots = json.loads(Path("out.cnet").read_text())["cnet"]
    chances = [{a["word"]: round(math.exp(a["score"]), 4) for a in s["arcs"]} for s in slots]
    assert chances == [{"a": 0.7, "y": 0.3}, {"b": 0.6, "x": 0.4}, {"c": 0.7, "z": 0.3}]
    assert [slot["start"] for slot in slots] == [0, 0.05, 0.1]
    assert repass("rerank", "out.cnet").out == "a b c\n"


def test_mbr_gives_the_likeliest_words_with_confidences_and_times(repass, write):
    repass("combine", "--test", write("lat", archive(SPLIT)), "--method", "mbr", "--work", "out")
    (best,) = firsts()
    assert (best["text"], best["confidences"]) == ("a b c", [0.7, 0.6, 0.7])
    assert best["score"] == pytest.approx(-1, abs=1e-3)
    assert Path("out/output/test.ctm").read_text().split("\n")[1].split()[2:5] == [
        "0.050",
        "0.050",
        "b",
    ]


def test_lattices_vote_with_all_their_paths_whatever_their_offsets(repass, write):
    """The word "right" is in none of the first's ten best paths."""
    many = {f"no{n} end": 0.05 for n in range(12)} | {f"right x{n}": 0.04 for n in range(10)}
    write("a", archive(many)), write("b", archive({"wrong end": 0.6e-9, "right end": 0.4e-9}))
    repass("combine", "--test", "a", "b", "--method", "mbr", "--work", "out")
    (best,) = firsts()
    assert (best["text"], best["confidences"]) == ("right end", [0.4, 0.8])


def test_a_list_votes_beside_a_lattice_and_its_words_get_times(repass, write):
    write("lat", archive({"a c": 0.55, "a d": 0.45}, {"one": 1}))
    hyps = [{"text": "a new d", "score": -50}, {"text": "a new c", "score": -60}]
    lines = [{"id": "u0", "hyps": hyps}, {"id": "u2", "hyps": [{"text": "two", "score": 0}]}]
    write("list", "".join(json.dumps(line) + "\n" for line in lines))
    flags = "--method", "mbr", "--weights", "list=1.5", "--work", "out"
    repass("combine", "--test", "lat", "list", *flags)
    assert sorted(best["text"] for best in firsts()) == ["a new d", "one", "two"]
    assert firsts()[0]["starts"] == [0, 0.05, 0.05]


def test_a_dev_set_finds_the_better_system_and_a_bundle_keeps_it(repass, write):
    for name, count in (("dev", 40), ("test", 3)):
        write(f"{name}/good", archive(*[{"yes it is": 0.6, "no it is": 0.4}] * count))
        write(f"{name}/bad", archive(*[{"no it is": 0.8, "yes it is": 0.2}] * count))
    write("ref", "".join(f"u{n} yes it is\n" for n in range(40)))
    sets = "--test", "test/good", "test/bad", "--dev", "dev/good", "dev/bad", "--dev-ref", "ref"
    repass("combine", *sets, "--metric", "wer", "--method", "mbr", "--work", "out")
    assert [best["text"] for best in firsts()] == ["yes it is"] * 3
    weights = json.loads(Path("out/weights/1.json").read_text())
    assert (weights["method"], weights["tuned"]) == ("mbr", True)
    repass("export", "out", "-o", "bundle")
    assert repass("apply", "bundle", "good=test/good", "bad=test/bad").out == "yes it is\n" * 3


def test_lattices_are_combined_by_mbr_unless_another_method_is_named(repass, write):
    write("a", archive(SPLIT)), write("b", archive(SPLIT))
    assert "Combining by mbr" in repass("combine", "--test", "a", "b", "--work", "out").err
    repass("combine", "--test", "a", "b", "--method", "select", "--work", "chosen")
    assert "repass_lattice" not in Path("chosen/output/test.jsonl").read_text()


def test_a_bundle_keeps_the_acoustic_scale_when_the_words_are_named(repass, write):
    write("lat", "u \n0 1 1 10,100,\n0 1 2 12,90,\n1 0,0,\n\n"), write("table", "no 1\nyes 2\n")
    spec = "kaldi-lattice,words=table"
    sets = f'sets.test = {{nbest = "lat", format = "{spec},acoustic_scale=1"}}\n'
    write("p.toml", sets + 'passes = [{use = "rescore", weights = {score = 1}}]')
    repass("run", "p.toml", "--work", "out")
    repass("export", "out", "-o", "bundle")
    assert repass("apply", "bundle", "lat", "--from", spec).out == "yes\n"


def test_mbr_after_rescoring_follows_the_new_scores(repass, write):
    write("lat", archive({"a b": 0.5, "c": 0.5}))
    first = '{use = "rescore", features = ["length"], weights = {score = 1, length = -1}}'
    write("p.toml", f'sets.test.nbest = "lat"\npasses = [{first}, {{use = "mbr"}}]')
    repass("run", "p.toml", "--work", "out")
    assert (firsts()[0]["text"], firsts()[0]["confidences"]) == ("c", [0.7311])
