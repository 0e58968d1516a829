"""Shears against tables, and the route by few words against the skeleton."""

from itertools import product

import pytest
import sympy as sp
from helpers import eps, family

import hmmsym as hs
from hmmsym.model.quantity import Quantity
from hmmsym.series import enumeration, expansion, finite_memory
from hmmsym.series.skeleton import pricing, shears

SINGULAR = [["1/2", "1/4", "1/4"], ["1/4", "1/4", "1/2"], ["3/8", "1/4", "3/8"]]
NOISE = [[-2, 1, 1], [1, -3, 2], [2, 2, -4]]


@pytest.mark.parametrize(
    "p, q",
    [
        (family("high-snr", 1, 3), family("high-snr", 2, 3)),
        (family("memoryless", 3, 4), family("high-snr", 4, 4)),
        (family("high-snr", 5, 2), family("memoryless", 5, 2)),
        (family("high-snr", 6, 3), hs.high_snr(SINGULAR, NOISE)),
    ],
)
def test_shears_give_what_tables_give(monkeypatch, p, q):
    found, used = [], []

    def by_shears(shape, *_):
        used.append(shears.applies(shape))
        return used[-1]

    for choice in (by_shears, lambda *_: False):
        monkeypatch.setattr(pricing, "prefers_shears", choice)
        found.append((hs.cross_entropy_series(p, q, 7), hs.cross_entropy_series(p, q, 5, n=3)))
    assert any(used) and found[0] == found[1]


def filtered(*taps, bias=0):
    """Fair bits through a filter, and then one noisy sign."""
    words = list(product((1, -1), repeat=len(taps) - 1))
    edges = [sp.zeros(len(words)) for _ in range(2)]
    for (i, word), bit, y in product(enumerate(words), (1, -1), range(2)):
        level = bias + sum(tap * x for tap, x in zip(taps, (bit, *word)))
        edges[y][i, words.index((bit, *word[:-1]))] = (1 + (-1) ** y * level * eps) / 4
    return hs.HMM.from_edges(edges)


@pytest.mark.parametrize(
    "p, q, order",
    [
        (filtered(1, 2, -1, bias=1), None, 5),
        (filtered(1, 3, 2), None, 6),
        (filtered(1, 1), filtered(2, 1, -1, bias=1), 4),
        (family("high-snr", 1), filtered(1, -2, 1), 3),
        (family("memoryless-moving", 2), None, 4),
    ],
)
def test_a_short_word_length_has_the_coefficients_of_the_rate(p, q, order):
    quantity = Quantity.cross_entropy(p.process, (q or p).process)
    (term,) = quantity
    n = finite_memory.settled_length(term, "epsilon", order)
    (tally,) = enumeration.conditional_series(quantity, "epsilon", order, n, n)
    skeleton = expansion.recurrent_skeleton(term, "epsilon", order)
    tally.add(expansion.log_likelihood(term, skeleton, "epsilon"), +1)
    assert not any(tally.coefficients([]).plain)


def test_only_a_linear_filter_forgets_twice_as_fast():
    """With the product of two bits in the level, one symbol's slope carries the memory on."""

    def length(level):
        edges = [
            [[(1 + s * level(a, b) * eps) / 4 for b in (1, -1)] for a in (1, -1)] for s in (1, -1)
        ]
        (term,) = Quantity.entropy(hs.HMM.from_edges(edges).process)
        return finite_memory.settled_length(term, "epsilon", 6)

    assert (length(lambda a, b: a + 2 * b), length(lambda a, b: a + 2 * b + a * b)) == (2, 3)


def test_four_taps_at_high_noise():
    model = filtered(1, 1, -1, -1)
    series = hs.entropy_series(model, 6, verify=True)
    assert series[1:] == [0, 0, 0, -3, 0, 2] and series.verification
    assert max(trial.through_order for trial in series.verification.trials) == 6
    with pytest.raises(hs.LimitError):
        hs.cross_entropy_series(filtered(1, 1), model, 16)
