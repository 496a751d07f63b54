import json
from pathlib import Path

import pytest

STEPS = """\
def shout(line, mark: str = ""):
    return line.upper() + mark

def count(line):
    return str(len(line))

def broken(line):
    return None
"""


@pytest.fixture
def run(repass, write):
    write("steps.py", STEPS)

    def run(sets, *passes, status=0):
        tables = "".join(f"[[passes]]\n{each}\n" for each in passes)
        write("p.toml", f'metric = "wer"\n[sets]\n{sets}\n{tables}')
        return repass("run", "p.toml", "--work", "work", status=status)

    return run


def output(name="test"):
    return Path(f"work/output/{name}.txt").read_text().splitlines()


def test_steps_run_in_order_with_their_options(run, write):
    write("in.txt", "we have 三百 cats , don 't we ?\n\n")
    steps = ['use = "numbers"', 'use = "detokenize"', 'use = "steps.py:shout"\nmark = "!"']
    run('test = { nbest = "in.txt" }', *steps)
    assert output() == ["WE HAVE 300 CATS, DON'T WE?!", "!"]


def test_tuning_sees_the_text_as_the_passes_after_it_leave_it(run, write):
    hyps = [{"text": "YES", "score": 0, "own": 0}, {"text": "no", "score": -1, "own": 1}]
    write("dev.jsonl", (json.dumps({"ref": "NO", "hyps": hyps}) + "\n") * 30)
    sets, shout = 'dev = { nbest = "dev.jsonl" }', 'use = "steps.py:shout"'
    run(sets, 'use = "rescore"\ntune = {}', shout)
    assert set(output("dev")) == {"NO"}
    assert json.loads(Path("work/results.json").read_text())["sets"]["dev"]["passes"] == [100, 0]
    run(sets, 'use = "rescore"\ntune = { text_passes = false }', shout)
    assert set(output("dev")) == {"YES"}
    run(sets, 'use = "rescore"\ntune = { text_passes = ["steps.py:shout"] }', shout)
    assert set(output("dev")) == {"NO"}


def test_detokenising_does_not_count_as_a_gain(run, write):
    write("in.txt", "yes , sir .")
    write("ref", "yes, sir.")
    sets = 'test = { nbest = "in.txt", ref = "ref" }'
    run(
        sets,
        'use = "rescore"\nfeatures = ["length"]\nweights = { length = 1 }',
        'use = "detokenize"',
    )
    assert json.loads(Path("work/results.json").read_text())["sets"]["test"]["first_pass"] == 0


def test_a_step_can_train_its_model(run, write):
    write("cased.txt", "We saw Tom in Paris .\nThen we left Paris .\n" * 5)
    write("in.txt", "then we saw tom .\n")
    run('test = { nbest = "in.txt" }', 'use = "recase"\ntrain = "cased.txt"')
    assert output() == ["Then we saw Tom ."]


def test_a_step_on_the_source_steers_one_that_reads_it(run, write):
    write("in.txt", "Are you coming.\n")
    write("source.txt", "你来吗\n")
    steps = ['use = "steps.py:shout"\nside = "source"\nmark = "？"', 'use = "final-mark"']
    run('test = { nbest = "in.txt", source = "source.txt" }', *steps)
    assert output() == ["Are you coming?"]


def test_passes_between_split_and_merge_see_sentences(run, write):
    write("in.txt", "u1 Go.  Now! Please?\nu2\nu3 你好。再见！\n")
    sets = 'test = { nbest = "in.txt", ref = "in.txt" }'
    table = run(sets, 'use = "split"', 'use = "merge"').out
    assert output() == ["Go.  Now! Please?", "", "你好。再见！"]
    assert table.splitlines()[1].split()[:4] == ["test", "0.00", "-", "0.00"]
    run(sets, 'use = "split"', 'use = "steps.py:count"', 'use = "merge"')
    assert output() == ["3  4 7", "0", "3 3"]


def test_a_set_that_is_tuned_on_before_the_merge_stays_whole(run, write):
    write("dev.txt", "One. Two.\n")
    write("test.txt", "Six. Seven.\n")
    sets = 'dev = { nbest = "dev.txt", ref = "dev.txt" }\ntest = { nbest = "test.txt" }'
    tuned = 'use = "rescore"\nfeatures = ["length"]\ntune = {}'
    run(sets, 'use = "split"', tuned, 'use = "steps.py:count"', 'use = "merge"')
    assert (output("dev"), output()) == (["9"], ["4 6"])


def test_the_file_may_name_its_texts_encoding(repass, write):
    write("in.txt", "three 五百\n".encode("gb18030"))
    pipeline = '[sets]\ntest = { nbest = "in.txt" }\n[[passes]]\nuse = "numbers"\n'
    assert (
        'encoding = "gb18030"'
        in repass("run", write("p.toml", pipeline), "--work", "work", status=2).err
    )
    repass("run", write("p.toml", f'encoding = "gb18030"\n{pipeline}'), "--work", "work")
    assert output() == ["three 500"]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ('use = "recase"', "needs either a model"),
        ('use = "recase"\ntrain = "in.txt"', "a file of the set 'test'"),
        ('use = "lowercase"\ntune = {}', "only rewrites text"),
        ('use = "lowercase"\nside = "source"', "needs `source`"),
        ('use = "final-mark"', "needs `source`"),
        ('use = "numbers"\nstlye = 1', "p.toml:6: unknown key 'stlye'"),
        ('use = "split"\n[[passes]]\nuse = "split"', "must alternate"),
        ('use = "steps.py:broken"', "must give one string for each line"),
    ],
)
def test_faults_are_named(run, write, step, message):
    write("in.txt", "a\n")
    assert message in run('test = { nbest = "in.txt" }', step, status=2).err


def test_a_segmenter_of_your_own_is_beside_the_file_and_part_of_the_cache_key(repass, write):
    write("sub/in.txt", "你好吗\n")
    pipeline = (
        '[sets]\ntest = { nbest = "in.txt" }\n[[passes]]\nuse = "segment"\nmethod = "my.py:cut"'
    )
    for at, expected in [(1, "你 好吗"), (2, "你好 吗")]:
        write("sub/my.py", f"def cut(text): return [text[:{at}], text[{at}:]]")
        repass("run", write("sub/p.toml", pipeline), "--work", "work")
        assert output() == [expected]


def test_a_bundle_rewrites_one_line_in_the_style_of_the_runs_text(run, repass, write):
    write("in.txt", "he said &quot; no &quot; .\nit &apos;s fine .\n" * 15 + "R &amp; D\n")
    run('test = { nbest = "in.txt", format = "text,escapes=false" }', 'use = "detokenize"')
    assert output()[-3:] == ['he said "no".', "it's fine.", "R & D"]
    repass("export", "work", "-o", "bundle")
    assert repass("apply", "bundle", stdin=b"R &amp; D\n").out == "R & D\n"


def test_the_runs_language_reaches_its_steps_and_its_bundle(repass, write):
    write("in.txt", "IRMAK İYİ\n")
    write("p.toml", '[sets]\ntest = { nbest = "in.txt" }\n[[passes]]\nuse = "lowercase"\n')
    repass("run", "p.toml", "--work", "work", "--language", "tr")
    repass("export", "work", "-o", "bundle")
    assert output() == ["ırmak iyi"] and repass("apply", "bundle", stdin=b"I\n").out == "ı\n"
    assert "language 'tr'" in repass("apply", "bundle", "in.txt", "--language", "de", status=2).err
