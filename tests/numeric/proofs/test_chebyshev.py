import numpy as np
import pytest

from hmmsym.algebra import balls
from hmmsym.algebra.precision import working_precision
from hmmsym.numeric.proofs import chebyshev
from hmmsym.numeric.proofs.box import BeliefBox
from hmmsym.numeric.proofs.chebyshev import Grid
from hmmsym.numeric.proofs.operator import Space


@pytest.mark.parametrize("n", [1, 2, 5, 40])
def test_the_lebesgue_constant_bounds_the_norm_of_interpolation(n):
    nodes = np.polynomial.chebyshev.chebpts1(n)
    cardinals = np.polynomial.chebyshev.chebfit(nodes, np.identity(n), n - 1)
    norm = abs(np.polynomial.chebyshev.chebval(np.linspace(-1, 1, 501), cardinals)).sum(axis=0)
    assert norm.max() <= Grid((n,)).lebesgue()[0]


def test_the_grid_is_the_zeros_and_holds_each_polynomial_at_them():
    grid, degrees = Grid((7,)), np.arange(20)
    table = balls.midpoints(grid.cosines(0)[grid.places(0, slice(None), degrees)])
    zeros = np.polynomial.chebyshev.chebpts1(7)[::-1]
    assert table == pytest.approx(np.polynomial.chebyshev.chebvander(zeros, 19), abs=1e-13)


@pytest.mark.parametrize("lift", [balls.Balls.of, balls.precise])
def test_values_are_products_of_cosines(lift):
    angles, terms = np.array([[0.3, 2.0], [1.1, 0.7]]), chebyshev.degrees((1.0, 0.4), 9.0)
    with working_precision(15):
        found = chebyshev.values(lift(np.cos(angles)), terms, lift(np.ones((2, 1))))
    expected = np.cos(angles[:, None] * terms).prod(axis=2)
    assert balls.midpoints(found) == pytest.approx(expected, abs=1e-13)


def test_the_grid_of_a_space_reproduces_its_polynomials():
    box = BeliefBox(np.ones((1, 3, 3)), np.zeros(2), np.array([0.7, 3.0]))
    for level in (3.0, 10.5, 40.0):
        space = Space((box,), level)
        assert (space.terms.max(axis=0) < space.grid.counts).all()
