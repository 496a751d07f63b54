"""Run by the Python of an environment with unbabel-comet: JSON in, and the peer's scores out."""

import json
import sys
from pathlib import Path

import torch


def comet(folder, rows):
    from comet import load_from_checkpoint

    model = load_from_checkpoint(f"{folder}/checkpoints/model.ckpt")
    samples = [{k: v for k, v in zip(("src", "mt", "ref"), row) if v is not None} for row in rows]  # noqa: B905
    found = model.predict(samples, gpus=0, num_workers=0, progress_bar=False).scores
    return [100 * score for score in found]


def made(folder, rows, kind, settings):
    """A checkpoint as the package's own training leaves it."""
    import pytorch_lightning
    import yaml
    from comet.models import str2model

    torch.manual_seed(1)
    model = str2model[kind](load_pretrained_weights=False, **settings)
    for weights in model.parameters():
        weights.data += 0.2 * torch.randn_like(weights)
    trainer = pytorch_lightning.Trainer(accelerator="cpu", logger=False)
    trainer.strategy.connect(model)
    trainer.save_checkpoint(f"{folder}/checkpoints/model.ckpt")
    Path(folder, "hparams.yaml").write_text(yaml.dump(dict(model.hparams)))
    return comet(folder, rows)


def metricx(folder, rows, version, source):
    """`source` is a checkout of google-research/metricx."""
    import transformers

    sys.path.insert(0, source)
    from metricx24.models import MT5ForRegression

    model = MT5ForRegression.from_pretrained(folder).eval()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=f"{folder}/tokenizer.json")
    scores = []
    for src, mt, ref in rows:
        text = f"source: {src} candidate: {mt}" if version == "24" else f"candidate: {mt}"
        text += f" source: {src}" if version == "23-qe" else ""
        text += "" if ref is None else f" reference: {ref}"
        ids = tokenizer(text, return_tensors="pt").input_ids[:, :-1]
        scores.append(model(ids, torch.ones_like(ids), use_cache=False).predictions.item())
    return scores


if __name__ == "__main__":
    jobs = json.load(sys.stdin)
    print(json.dumps([globals()[job.pop("use")](**job) for job in jobs]))
