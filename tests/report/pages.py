"""Small runs, and ways to read their pages."""

import json

HOSTILE = "</script><img src=x onerror=alert(1)><!--<b>&amp;$data"
SETS = '[sets]\ndev = { nbest = "dev.jsonl" }\ntest = { nbest = "test.jsonl" }\n'
TUNED = '[[passes]]\nuse = "rescore"\nfeatures = ["lm=ngram,train=text.txt", "length"]\ntune = {}\n'
WEIGHED = '[[passes]]\nuse = "rescore"\nweights = { score = 1, lm = 2 }\n'


def lists(write, name, segments):
    write(f"{name}.jsonl", "".join(json.dumps(segment) + "\n" for segment in segments))


def segment(name, ref, first, second, **context):
    """Under WEIGHED, the second hypothesis wins by 6 - 1."""
    hyps = [{"text": first, "score": -1, "lm": -5}, {"text": second, "score": -2, "lm": -2}]
    return {"id": name, "ref": ref, "hyps": hyps, **context}


def ids(page):
    return page.locator(".segment .id").all_inner_texts()


def whole_text(page):
    """Of every set, with every listed segment opened."""
    return page.evaluate("""async () => {
        let text = "";
        for (const name of Object.keys(results.sets)) {
            showSet(name);
            document.getElementById("segments").show({ kind: "all" });
            for (const each of document.querySelectorAll("details")) each.open = true;
            while (document.querySelector(".segment:not(:has(.detail))")) {
                await new Promise((done) => setTimeout(done));
            }
            text += document.body.innerText;
        }
        return text;
    }""")


def rescored(run, write, segments, metric="wer"):
    lists(write, "test", segments)
    return run(f'metric = "{metric}"\n[sets]\ntest.nbest = "test.jsonl"\n{WEIGHED}')


def cut_off(page):
    """The frames that hide some of their content to the side, and the page if it does."""
    return page.evaluate("""() => [...document.querySelectorAll("html, .scroll")]
        .filter((each) => each.scrollWidth > each.clientWidth + 1)
        .map((each) => each.innerText.slice(0, 60))""")
