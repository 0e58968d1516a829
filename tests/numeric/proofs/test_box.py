"""The bounds on a strip, against the belief's step at complex points."""

from itertools import product

import numpy as np
import pytest
from flint import arb, fmpq
from helpers import example, positive

import hmmsym as hs
from hmmsym.algebra.arrays import floats
from hmmsym.numeric.enclosures import belief_box
from hmmsym.numeric.proofs import box as bounds
from hmmsym.numeric.proofs.box import BeliefBox

CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 181))
SCORERS = {
    "two states": example("p"),
    "sticky": hs.HMM([[0.99, 0.01], [0.02, 0.98]], [[0.6, 0.4], [0.3, 0.7]]),
    "nearly memoryless": hs.HMM([[0.51, 0.49], [0.5, 0.5]], [[0.99, 0.01], [0.02, 0.98]]),
    "zeros": hs.HMM.from_edges([[[0.3, 0.3], [0.5, 0]], [[0.1, 0.3], [0.2, 0.3]]]),
    "three states": positive(3, 3, 2),
}


def ellipse_parameter(points):
    return np.exp(abs(np.arccosh(points).real))


def steps_on_ellipse(box, coordinate, rho):
    """ψ, scaled to the box, at [y, point, j], and Q(y | w), with one coordinate on its ellipse."""
    axes = [[-1, 0, 1]] * box.dimension
    axes[coordinate] = (rho * CIRCLE + 1 / (rho * CIRCLE)) / 2
    odds = np.exp(box.centre + np.array(list(product(*axes))) * box.radius)
    beliefs = np.insert(odds, 0, 1, axis=1)
    moved = beliefs @ floats(box.matrices)
    images = (np.log(moved[..., 1:] / moved[..., :1]) - box.centre) / box.radius
    return images, moved.sum(axis=2) / beliefs.sum(axis=1)


@pytest.mark.parametrize("name", SCORERS)
def test_a_strip_holds_the_step_at_complex_points(name):
    box = belief_box(SCORERS[name].process, (0, 1))
    for strip, coordinate in product(box.strips, range(box.dimension)):
        rho = float(strip.ellipses[coordinate])
        assert (rho - 1 / rho) / 2 * box.radius[coordinate] <= float(strip.height) + 1e-12 < np.pi
        images, chances = steps_on_ellipse(box, coordinate, rho)
        assert (ellipse_parameter(images) <= floats(strip.images) + 1e-9).all()
        assert abs(np.angle(chances)).max() <= strip.height
        for ball, logs in zip(strip.moduli, np.log(abs(chances))):
            assert ball.contains(arb(logs.min())) and ball.contains(arb(logs.max()))


def test_the_real_part_of_the_step_moves_too():
    box = BeliefBox(np.array([[[1, 1], [1, 100]]]) * fmpq(1, 101), np.zeros(1), np.array([0.01]))
    for strip in box.strips:
        images, _ = steps_on_ellipse(box, 0, float(strip.ellipses[0]))
        assert ellipse_parameter(images).max() <= strip.images[0]


@pytest.mark.parametrize("height", [0.1, 1.0, 2.2, 2.8, 3.1])
@pytest.mark.parametrize("spread", [0.01, 1.0, 6.0, np.inf])
def test_the_displacement_from_the_real_point(height, spread):
    top, gap = np.exp(np.linspace(-25, 25, 5001)), np.exp(min(spread, 25))
    real = np.log((1 + top) / (1 + top * gap))
    turned = top * np.exp(1j * height)
    moved = np.log((1 + turned) / (1 + turned * gap)) - real
    across, up = bounds._displacement(arb(spread), arb(height))
    assert abs(moved.real).max() - 1e-12 <= across and abs(moved.imag).max() - 1e-12 <= up


@pytest.mark.parametrize("point", [0.5, 3, 2j, 0.9 + 0.1j, 4 + 5j])
def test_the_ellipse_through_a_point(point):
    found = bounds._ellipse_through(arb(point.real), arb(point.imag))
    assert float(found) == pytest.approx(ellipse_parameter(complex(point)), rel=1e-6)


def test_a_box_is_invariant_only_if_every_corner_stays_inside():
    flips = np.array([[[1, 9], [9, 1]]]) * fmpq(1, 10)
    assert BeliefBox(flips, np.array([0.0]), np.array([1.0])).is_invariant()
    for centre in (-0.5, 0.5):  # the image of one corner alone leaves the box
        assert not BeliefBox(flips, np.array([centre]), np.array([1.0])).is_invariant()


def test_negative_steps_give_no_box():
    matrices = np.array([[[5, 5], [6, -1]]]) * fmpq(1, 10)
    assert BeliefBox(abs(matrices), np.array([-0.3]), np.array([0.4])).is_invariant()
    assert not BeliefBox(matrices, np.array([-0.6]), np.array([0.4])).is_invariant()
