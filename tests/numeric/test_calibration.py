"""A quick slice of benchmarks/calibration.py, and the estimates that once broke their promise."""

import calibration
import pytest
from helpers import holds

import hmmsym as hs

SLICE = [
    *((calibration.juang_rabiner, seed) for seed in range(2, 7)),
    *((calibration.conditional_values_by_populations, seed) for seed in range(7)),
    *((calibration.series_without_memory, seed) for seed in (*range(7), 1009)),
    *((calibration.sampled_rate, seed) for seed in (2, 5)),
    *((calibration.interior_series, seed) for seed in (0, 4, 6)),
    (calibration.conditional_values_by_counting, 5),
    (calibration.conditional_values_by_operator, 2),
    (calibration.variance_by_resolutions, 4),
    (calibration.sampled_variance, 0),
    (calibration.fisher_by_series, 6),
    (calibration.sampled_fisher, 2),
    (calibration.series_without_noise, 0),
    (calibration.renyi_by_merged_beliefs, 6),
    (calibration.amplitude, 6),
]


@pytest.mark.parametrize("kind, seed", SLICE)
def test_an_estimate_lies_within_three_errors(kind, seed):
    assert max(size for size in calibration.misses(kind, seed) if size is not None) <= 3


def test_bursts_too_rare_for_a_plain_sample():
    moves = [["1 - 1e-9", "1e-9"], ["1e-3", "1 - 1e-3"]]
    p, q = (hs.HMM(moves, [[0.99, 0.01], burst]) for burst in ([0.5, 0.5], [0.9, 0.1]))
    sampled, certified = hs.kl_rate(p, q, 7, method="sampling"), hs.kl_rate(p, q, 10)
    assert sampled.error < certified.value / 5 and holds(
        sampled, certified.value, 2 * sampled.error
    )
