"""The operator's certificate must hold for any polynomial, and so is given bad ones."""

import math

import numpy as np
import pytest
from flint import arb, fmpq
from helpers import example, positive
from numpy.polynomial import chebyshev

import hmmsym as hs
from hmmsym.algebra import balls
from hmmsym.algebra.arrays import floats
from hmmsym.numeric.enclosures import belief_box
from hmmsym.numeric.proofs import certificate
from hmmsym.numeric.proofs.box import BeliefBox, Strip
from hmmsym.numeric.proofs.chebyshev import Grid
from hmmsym.numeric.proofs.operator import Operator, Space
from hmmsym.numeric.proposals.collocation import Collocation
from hmmsym.numeric.proposals.collocation import mean_cost as solution

ENTROPY = "0.66152671910464014361852302236759859783416502676744064794716562"
P = example("p").process
BOX = belief_box(P, (0, 1))
LOOSE = arb(1e30)  # a tolerance that the polynomials' own grid meets


def always(grid):
    return True


def operator_at(level, power=0, source=P.G, box=BOX):
    return Operator(source, (fmpq(power),), Space((box,), level), precise=level >= 25)


@pytest.mark.parametrize("level", [12.0, 40.0])
def test_a_spoiled_polynomial_widens_the_enclosure_which_still_holds(level):
    operator, widths = operator_at(level), []
    h, constant = solution(operator)
    for spoil, shift in ((0, 0), (1e-4, 0), (1e-2, 1e-3), (10, -1)):
        spoiled = h.copy()
        spoiled[-1, 0] += spoil
        centre = (constant + shift).mid()
        ball = certificate.mean_cost(operator, spoiled, centre, arb(-level).exp(), always)
        assert ball.contains(arb(ENTROPY))
        widths.append(float(ball.rad()))
    assert widths == sorted(widths) and widths[0] < 1e-4 < widths[1] and widths[3] > 10


@pytest.mark.parametrize("shift", [-1e-3, 1e-3])
def test_a_wrong_constant_shows_in_the_residual(shift):
    h, constant = solution(operator := operator_at(12.0))
    ball = certificate.mean_cost(operator, h, (constant + shift).mid(), arb(1e-7), always)
    assert ball.contains(arb(ENTROPY)) and ball.rad() < 1e-2


def test_a_residual_that_vanishes_on_the_grid_proves_little():
    h, constant = solution(operator := operator_at(3.0))
    assert abs(constant - arb(ENTROPY)) > 1e-8
    assert certificate.mean_cost(operator, h, constant, LOOSE, always).contains(arb(ENTROPY))


def test_the_cost_varies_between_the_nodes_even_if_the_polynomial_does_not():
    coin = hs.iid([0.5, 0.5])
    operator = operator_at(0.1, source=coin.process.G)  # on a grid of one point
    _, constant = solution(operator)
    ball = certificate.mean_cost(operator, np.full((1, 1), 1e-60), constant, LOOSE, always)
    assert ball.contains(arb(float(hs.cross_entropy_rate(coin, example("p"), 8, method="words"))))


def test_a_residual_can_peak_between_the_nodes():
    operator = operator_at(12.0)
    peaked = np.ones((len(operator.space.terms), 1))  # Σ T_k, which is greatest at the box's end

    def residual(samples, _):
        return samples.evaluate(operator.lift(peaked))

    nothing = np.full((len(peaked), 2), 1e-60)
    assert certificate._supremum(operator, nothing, False, residual, LOOSE, always) >= len(peaked)


def test_every_piece_of_a_large_grid_is_looked_at(monkeypatch):
    monkeypatch.setattr("hmmsym.numeric.proofs.operator._CHUNK", 1)
    operator = operator_at(26.0)
    grid, first = operator.space.grid, iter([1.0])

    def residual(samples, _):
        return balls.precise(np.array([next(first, 0.0)]))

    assert sum(len(samples.one) for samples in operator.samples(grid, whole=False)) == grid.size
    nothing = np.full((len(operator.space.terms), 2), 1e-60)
    assert certificate._supremum(operator, nothing, False, residual, LOOSE, always) >= 1


def test_a_box_that_is_not_invariant_proves_nothing():
    operator = operator_at(12.0, box=BeliefBox(BOX.matrices, BOX.centre, BOX.radius / 2))
    assert not certificate.mean_cost(operator, *solution(operator), arb(1e-6), always).is_finite()


def test_a_polynomial_that_is_not_a_number_proves_nothing():
    h, constant = solution(operator := operator_at(12.0))
    h[1, 1] = np.nan
    assert not certificate.mean_cost(operator, h, constant, arb(1e-6), always).is_finite()
    assert not certificate.growth_rate(operator, h, arb(1), arb(1e-6), always).is_finite()


def greatest_on_ellipse(operator, h, has_cost, rho):
    """Of |f + L h|, from its definition."""
    circle = rho * np.exp(1j * np.linspace(0, 2 * np.pi, 181))
    odds = np.exp(BOX.centre + BOX.radius * (circle + 1 / circle) / 2)
    beliefs, result = np.column_stack([odds**0, odds]), 0
    for source, step in zip(floats(operator.source), floats(BOX.matrices)):
        moved = beliefs @ step
        chances = moved.sum(axis=1) / beliefs.sum(axis=1)
        onward = chebyshev.chebval((np.log(moved[:, 1] / moved[:, 0]) - BOX.centre) / BOX.radius, h)
        result += source @ onward * chances ** float(operator.powers[0])
        if has_cost:
            result -= np.outer(source.sum(axis=1), np.log(chances))
    return abs(result).max()


@pytest.mark.parametrize(
    "degree, size, power, mass, has_cost",
    [
        pytest.param(0, 0, 0, 1, True, id="the cost"),
        pytest.param(0, 1, -3, 1, False, id="the weight"),
        pytest.param(0, 1, 0, 3, False, id="the source's mass"),
        pytest.param(-1, -1, 0, 1, False, id="the highest term"),
    ],
)
def test_the_majorant_holds_at_complex_points(degree, size, power, mass, has_cost):
    operator = operator_at(12.0, power, P.G * mass)
    h = np.zeros((len(operator.space.terms), 2))
    h[degree] = size
    for option, majorant in certificate._majorants(operator, h, has_cost):
        assert greatest_on_ellipse(operator, h, has_cost, float(option.rhos[0])) - 1e-9 <= majorant


def test_the_majorant_counts_the_sizes_of_coefficients_whose_signs_differ():
    operator = operator_at(12.0)
    h = np.zeros((len(operator.space.terms), 2))
    h[0], h[1] = 1, -1
    for option, majorant in certificate._majorants(operator, h, False):
        assert greatest_on_ellipse(operator, h, False, float(option.rhos[0])) <= majorant


def test_the_size_of_a_complex_logarithm_counts_its_argument():
    none = np.array([], dtype=object)
    strip = Strip(none, none, moduli=np.array([arb(-0.3)]), height=arb(0.4))
    assert certificate._Ellipses([strip], np.zeros((1, 0), dtype=int)).score >= abs(-0.3 + 0.4j)


@pytest.mark.parametrize("rho", [1.5, 100.0])
def test_the_interpolation_error_covers_a_polynomial_that_vanishes_on_the_grid(rho):
    majorant = arb(rho**6 + rho**-6) / 2  # of T_6, whose interpolant is 0
    assert certificate._interpolation_error(Grid((6,)), [arb(rho)], majorant) >= 1


def test_the_interpolation_error_of_two_coordinates_by_hand():
    found = certificate._interpolation_error(Grid((3, 2)), [arb(2), arb(4)], arb(5))
    assert float(found) == pytest.approx(5 + (2 / math.pi * math.log(3) + 1) * 5 / 3)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_a_wrong_growth_rate_shows_at_any_scale_of_the_polynomial(scale):
    operator = operator_at(12.0, power=1)
    h, value = Collocation(operator).eigenfunction()
    truth = max(np.linalg.eigvals(sum(np.kron(G, G) for G in floats(P.G))).real)
    ball = certificate.growth_rate(operator, h * scale, value + 1e-3, arb(1e-7), always)
    assert ball.contains(arb(truth)) and ball.rad() < 0.1


@pytest.mark.parametrize("states", [2, 3])
def test_an_eigenfunction_that_changes_sign_proves_nothing(states):
    operator = operator_at(8.0, power=1, box=belief_box(positive(0, states, 2).process, (0, 1)))
    values, vectors = np.linalg.eig(Collocation(operator).matrix())
    second = values.real.argsort()[-2]
    h, value = vectors[:, second].real.reshape(-1, 2), arb(values[second].real)
    assert not certificate.growth_rate(operator, h, value, arb(1e-7), always).is_finite()


@pytest.mark.parametrize(
    "powers, least",
    [
        pytest.param([4, -1], 3, id="the constant outweighs the rest"),
        pytest.param([2.0**-10 + 0.25, 1, 1], 2.0**-10, id="the grid shows it"),
        pytest.param([2.0**-30, 0, 1], 2.0**-30, id="only halving shows it"),
        pytest.param([2.0**-30 + 0.25, -1, 1], 2.0**-30, id="in the right half"),
        pytest.param([2.0**-30 + 0.25, 1, 1], 2.0**-30, id="in the left half"),
    ],
)
def test_the_infimum_of_a_positive_polynomial(powers, least):
    lowest = chebyshev.poly2cheb(powers)
    higher = lowest + np.identity(len(lowest))[0]
    terms = np.arange(len(lowest))[:, None]
    assert 0 < certificate._infimum(terms, np.column_stack([higher, lowest])) <= least


def test_a_dip_below_zero_between_the_nodes_is_found():
    dipping = chebyshev.poly2cheb([-(2.0**-30), 0, 1])[:, None]
    assert not certificate._infimum(np.arange(3)[:, None], dipping) > 0
