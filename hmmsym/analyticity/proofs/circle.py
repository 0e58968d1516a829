"""The proof that a cross entropy is analytic in a disc, with bounds, from checks on its circle.

Let C_n be the mean cost of a symbol after n others, and L the depth of the suffixes. If

1. no entry, and no entry of P's stationary law, has a pole in the disc;
2. the region of the empty word holds Q's start;
3. over each region, every prediction stays off the real numbers ≤ 0;
4. every step maps its region into the next;
5. h, which is nonnegative, is no less than one more round of its recursion,

then each C_n is analytic in the disc, |C_L| ≤ `head`, and Σ_{n ≥ L} |C_(n+1) − C_n| ≤ `drift`.
The matrices are real, so the upper half of the circle speaks for the lower.

With E edges, s states and a arcs, the checks take about 6·a·E·s³ products of balls.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from flint import acb, acb_mat, arb, fmpq

from hmmsym.algebra.arrays import Array, each, filled, from_flint, to_flint
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.taylor import Ratio
from hmmsym.analyticity.proofs.problem import Problem, SuffixGraph, evaluated, in_mass_coordinates
from hmmsym.analyticity.proofs.steps import FramedSteps, Images, Influence, OnArcs
from hmmsym.typeset.decimals import rational

BITS = 64


class Condition(StrEnum):
    """The five conditions of the proof. The values say what it means for each to fail."""

    POLES = "an entry or P's stationary law has a pole"
    START = "Q's start is outside its region"
    PREDICTIONS = "a prediction of Q may vanish"
    INVARIANCE = "Q's belief may leave every region"
    CONTRACTION = "Q may not forget fast enough"


class Unproved(Exception):
    def __init__(self, check: Condition) -> None:
        super().__init__(check)
        self.check = check


@dataclass(frozen=True)
class Guess:
    """All that a proposal hands over: floats, about which nothing is assumed.

    `centres` and `axes` leave out the belief's mass, which is 1 at a centre and 0 along an axis.
    `influence` is the h of condition 5.
    """

    depth: int  # of the suffixes
    centres: Array  # [node, arc, coordinate]
    axes: Array  # [node, arc, axis, coordinate]
    radii: Array  # [node, arc, axis]
    influence: Array  # [node, arc, P's state, axis]


@dataclass(frozen=True)
class TermBounds:
    """`head` and `drift` for one term, with its multiple, as proved on the whole disc."""

    problem: Problem
    depth: int
    head: fmpq
    drift: fmpq


def _require(check: Condition, facts: Array) -> None:
    """Raise `Unproved` unless every fact holds. A comparison of balls holds only if certain."""
    if not facts.all():
        raise Unproved(check)


def arcs(radius: fmpq, count: int) -> tuple[Array, arb]:
    """The centres of equal arcs of the upper half circle, and half the length of one."""
    turns = (acb(fmpq(2 * k + 1, 2 * count)).exp_pi_i() for k in range(count))
    return np.array([turn * radius for turn in turns]), arb.pi() * radius / (2 * count)


def on_arcs(functions: Ratio, radius: fmpq, count: int) -> OnArcs:
    """Enclosures of rational functions on each arc, to first order about its centre.

    A function moves by the distance times a mean of its derivative, which a ball encloses.
    """
    centres, reach = arcs(radius, count)
    balls = Ratio(*(each(acb, side) for side in functions))
    box = acb(arb(0, reach.upper()), arb(0, reach.upper()))
    (value, _), (_, slope) = evaluated(balls, centres), evaluated(balls, centres + box)
    middle, scale = each(acb.mid, slope), np.array(reach)
    bend = each(arb.upper, abs(slope - middle) * scale)
    _require(Condition.POLES, each(arb.is_finite, bend))
    return OnArcs(*(part.swapaxes(0, 1) for part in (value, middle * scale, bend)))


def frames_of(centres: Array, axes: Array) -> Array:
    """The frames at [node, arc, centre or axis, coordinate], with the mass as coordinate 0."""
    frames = np.zeros((*centres.shape[:-1], *[centres.shape[-1] + 1] * 2), dtype=complex)
    frames[..., 0, 0], frames[..., 0, 1:], frames[..., 1:, 1:] = 1, centres, axes
    return frames


def _inverses(frames: Array) -> Array:
    inverses = np.empty_like(frames)
    for place in np.ndindex(frames.shape[:2]):
        inverses[place] = from_flint(to_flint(acb_mat, frames[place]).inv(nonstop=True))
    return inverses


def _clearance(z: acb) -> arb:
    """A ball about a lower bound on the distance from z to the real numbers ≤ 0."""
    return abs(z) if z.real > 0 else abs(z.imag)


def _largest(values: Array) -> fmpq:
    return max(rational(arb(value).upper()) for value in values.flat)


def _logarithms(images: Images) -> Array:
    """Bounds on |log D| at [edge, arc], from |log(1 + u)| ≤ −log(1 − |u|)."""
    prediction = images.steps.prediction
    return np.asarray(
        abs(each(acb.log, prediction)) + each(arb.log, abs(prediction) / images.floor)
    )


def _masses(graph: SuffixGraph, law: OnArcs, weights: OnArcs) -> tuple[Array, Array]:
    """Bounds on Σ|P(word, state)| over the words of `depth` symbols, and over those of one more.

    Each is at [node of the word's suffix, arc, 1, state].
    """
    start, moduli = law.moduli.T[:, None], weights.moduli[graph.symbols]
    masses = [filled((len(graph.words), *start.shape), arb(0))]
    masses[0][0] = start
    for _ in range(graph.depth + 1):
        masses.append(filled(masses[0].shape, arb(0)))
        np.add.at(masses[-1], graph.targets, masses[-2][graph.sources] @ moduli)
    return masses[-2], masses[-1]


def prove(problem: Problem, radius: fmpq, guess: Guess) -> TermBounds:
    """The bounds on the disc, if the five conditions hold. Otherwise it raises `Unproved`."""
    with working_bits(BITS):
        _require(Condition.POLES, np.array([abs(pole) > radius for pole in problem.poles()]))
        graph = problem.suffixes(guess.depth)
        scores, weights, law = (
            on_arcs(functions, radius, guess.radii.shape[1])
            for functions in (problem.scores, problem.weights, problem.law)
        )
        frames = each(acb, frames_of(guess.centres, guess.axes))
        inverses, radii = _inverses(frames), each(arb, guess.radii)

        start = (each(acb, in_mass_coordinates(problem.start)) @ inverses[0])[:, 1:]
        _require(Condition.START, abs(start) <= radii[0])

        images = FramedSteps.of(graph, scores, frames, inverses).over(radii)
        _require(Condition.PREDICTIONS, each(_clearance, images.steps.prediction) > images.spread)
        _require(Condition.INVARIANCE, images.radii <= radii[graph.targets])

        h = each(arb, abs(guess.influence))
        _require(Condition.CONTRACTION, Influence(images, weights).after_one_more(h) <= h)

        last, following = _masses(graph, law, weights)
        by_edge = (last[graph.sources] @ weights.moduli[graph.symbols]).sum(axis=(2, 3))
        head = (by_edge * _logarithms(images)).sum(axis=0)
        diameters = 2 * radii[..., None]
        drift = (following @ h @ diameters).sum(axis=(0, 2, 3))
        copies = abs(problem.term.sign)
        return TermBounds(problem, graph.depth, copies * _largest(head), copies * _largest(drift))
