"""Print example.json: made-up scores, with their statistics from rliable and scipy."""

import json

import numpy as np
from rliable import metrics
from scipy import stats

RUNS = 7


def main() -> None:
    rng = np.random.default_rng(0)
    # The datasets differ far more than their runs, so an interval that ignored the strata would be much too wide.
    scores = np.round(rng.gumbel([10, 50, 60, 110], [3, 10, 6, 2], (RUNS, 4)), 2)
    example: dict[str, object] = {"strata": scores.T.tolist()}
    for name, statistic in {"mean": metrics.aggregate_mean, "iqm": metrics.aggregate_iqm}.items():
        interval = stats.bootstrap(
            tuple(scores.T),
            lambda *columns, statistic=statistic: statistic(np.stack(columns, axis=1)),
            vectorized=False,
            n_resamples=50_000,
            method="percentile",
            rng=rng,
        ).confidence_interval
        example[name] = {"value": statistic(scores), "low": interval.low, "high": interval.high}
    print(json.dumps(example))


if __name__ == "__main__":
    main()
