"""Learned metrics. `options` and `metrics` import no torch; the other modules run the networks."""
