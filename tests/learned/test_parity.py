"""Our scores beside those of unbabel-comet 2.2.7 and of MetricX's own code, as recorded here.

To run those again, set REPASS_COMET_PYTHON to the Python of an environment with unbabel-comet, and
REPASS_METRICX to a checkout of google-research/metricx.
"""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from repass.metrics.resolve import make_metric

ROWS = [
    ("die Katze sitzt", "the cat sat", "the cat sits"),
    ("Wo?", "", "Where?"),
    ("Er zahlt 20 Euro, sagt sie.", "He pays 20 euros, she says.", "She says: he pays EUR 20."),
]
RECORDED = {  # by model, version and whether there is a reference
    ("da", None, True): [-13.1645, -12.2156, 6.7164],
    ("normed", None, True): [3.5588, 0.3406, 21.361],
    ("softmax", None, True): [-18.4375, -19.5837, -6.4406],
    ("patched", None, True): [-18.4375, -19.5837, -6.4406],
    ("qe", None, False): [46.3022, 41.0108, 38.1892],
    ("kiwi", None, False): [9.5889, 17.3339, 7.0243],
    ("unite", None, True): [12.5482, 12.0509, 8.1725],
    ("unite", None, False): [11.7507, 20.2568, 9.4161],
    ("xcomet", None, True): [31.955, 29.6765, 18.4334],
    ("xcomet", None, False): [31.1655, 37.8003, 7.3446],
    ("mt5", "24", True): [11.704, 7.962, 13.1703],
    ("mt5", "24", False): [12.8102, 12.171, 14.1595],
    ("mt5", "23", True): [11.2829, 8.0359, 9.6616],
    ("mt5", "23-qe", False): [13.0412, 12.3013, 13.7646],
}
CLOSE = {"abs": 1e-3}  # of 100 points, or of MetricX's 25


def rows_for(reference):
    return [(source, text, own if reference else None) for source, text, own in ROWS]


def ours(folder, version, reference):
    spec = f"metricx:{folder},version={version}" if version else f"comet:{folder}"
    return make_metric(spec).scorer_model.score(rows_for(reference))


def setting(name):
    return os.environ.get(name) or pytest.skip(f"{name} is not set")


def peer(jobs):
    command = [setting("REPASS_COMET_PYTHON"), "-I", Path(__file__).with_name("peer.py")]
    done = subprocess.run(command, input=json.dumps(jobs), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize(("name", "version", "reference"), RECORDED)
def test_scores_are_the_peers(tiny, name, version, reference):
    expected = RECORDED[name, version, reference]
    assert ours(tiny(name), version, reference) == pytest.approx(expected, **CLOSE)


@pytest.mark.parametrize("use", ["comet", "metricx"])
def test_the_peers_give_the_recorded_scores(tiny, use):
    setting("REPASS_COMET_PYTHON")
    cases = [case for case in RECORDED if bool(case[1]) == (use == "metricx")]
    jobs = [
        {"use": use, "folder": str(tiny(name)), "rows": rows_for(reference)}
        | ({"version": version, "source": setting("REPASS_METRICX")} if version else {})
        for name, version, reference in cases
    ]
    assert np.array(peer(jobs)) == pytest.approx(np.array([RECORDED[c] for c in cases]), **CLOSE)


def test_checkpoints_that_the_package_made(tiny, tmp_path):
    setting("REPASS_COMET_PYTHON")
    xlmr = {"pretrained_model": str(tiny("labse")), "hidden_sizes": [12, 8]}
    bert = xlmr | {"pretrained_model": str(tiny("bert")), "encoder_model": "BERT"}
    cases = [
        ("regression_metric", xlmr, True),
        ("regression_metric", bert, True),
        ("referenceless_regression_metric", xlmr, False),
        ("unified_metric", xlmr, True),
        ("unified_metric", xlmr | {"input_segments": ["mt", "src"]}, False),
        ("unified_metric", bert, True),
        ("xcomet_metric", xlmr | {"encoder_model": "XLM-RoBERTa", "word_layer": 2}, True),
    ]
    jobs = [
        {"use": "made", "folder": str(tmp_path / str(at)), "rows": rows_for(reference)}
        | {"kind": kind, "settings": settings}
        for at, (kind, settings, reference) in enumerate(cases)
    ]
    for job, case, expected in zip(jobs, cases, peer(jobs), strict=True):
        assert ours(job["folder"], None, case[2]) == pytest.approx(expected, **CLOSE), case
