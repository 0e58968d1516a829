"""Laws on windows that nearly attain a capacity, with the function h that its ceiling needs.

They maximise F(μ) = H(Y_n | the outputs before it) − H(Y_n | the inputs) over stationary laws μ.
F is concave, and its gradient is the g of `proofs/ceiling.py`. At its maximum, g plus the change of
some h is F wherever μ is positive, and is no more elsewhere. So the ceiling there is F itself.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from hmmsym.algebra.arrays import Array
from hmmsym.numeric.proofs.ceiling import WindowProblem
from hmmsym.windows.constraints import Windows

_HISTORY = 12  # of steps, that Anderson's acceleration combines
_ALTERNATIONS = 30  # the most steps
_PATIENCE = 4  # steps without progress, after which a search ends
_MOST_SWEEPS = 2000  # of the power method
_NEWTON_STEPS, _CONJUGATE_STEPS = 25, 150  # the most of each
_FIRST_SLACK = 1e-2  # by which the barrier lowers F at first
_USUAL_CURVATURE = 0.1  # of F, as a share of the entropy's, for preconditioning
_INEXACT = 0.01  # the part of its residual that a step of Newton's method may leave
_TINY = 1e-300


class InputGuess(NamedTuple):
    """A stationary `law` on windows with its F as `value`, and the `bound` of `outputs` and `h`."""

    law: Array
    outputs: Array
    h: Array
    bound: float = np.inf
    value: float = -np.inf

    @property
    def gap(self) -> float:
        return self.bound - self.value

    def merged(self, other: "InputGuess") -> "InputGuess":
        """The lower bound of the two, with the better law of the two."""
        above = self if not other.bound < self.bound else other
        below = self if not other.value > self.value else other
        return above._replace(law=below.law, value=below.value)


def moves(windows: Windows, law: Array) -> Array:
    """The chance of each window's last symbol, given those before it."""
    law = np.maximum(law, _TINY)
    return np.asarray(law / np.bincount(windows.origins, law)[windows.origins])


def _perron(origins: Array, targets: Array, weights: Array, vector: Array) -> Array:
    """The right Perron vector, by the power method from a guess. Its lag damps any period."""
    for _ in range(_MOST_SWEEPS // 10):
        for _ in range(10):
            image = np.bincount(origins, weights * vector[targets])
            before, vector = vector, np.maximum(0.8 * image / image.max() + 0.2 * vector, _TINY)
        if np.ptp(vector / before) < 1e-15:
            break
    return vector


class Gibbs:
    """Makes the stationary law with the most entropy plus mean potential. `h` evens the potential.

    Each search for the Perron vectors starts from the last.
    """

    def __init__(self, windows: Windows) -> None:
        self._windows = windows
        self._left = self._right = np.ones(windows.contexts)

    def law(self, potential: Array) -> Array:
        origins, targets = self._windows.origins, self._windows.targets
        weights = np.exp(potential - potential.max())
        self._left = _perron(targets, origins, weights, self._left)
        self._right = _perron(origins, targets, weights, self._right)
        law = self._left[origins] * weights * self._right[targets]
        return np.asarray(law / law.sum())

    def balanced(self, law: Array) -> Array:
        """The stationary law that has the moves of any law."""
        return self.law(np.log(moves(self._windows, law)))

    @property
    def h(self) -> Array:
        return np.log(self._right)


def gradient(problem: WindowProblem, law: Array) -> tuple[Array, Array]:
    """The law of the outputs, and g."""
    outputs = problem.outputs.forward(law[None])[0]
    return outputs, problem.surprises(outputs) - problem.noise


def value(problem: WindowProblem, law: Array) -> float:
    """F, at the cost of one pass."""
    outputs = problem.outputs.forward(law[None])[0] + _TINY
    shorter = np.bincount(problem.outputs.prefixes, outputs)[problem.outputs.prefixes]
    return float(-(outputs * np.log(outputs / shorter)).sum() - law @ problem.noise)


def _judged(windows: Windows, law: Array, outputs: Array, g: Array, h: Array) -> InputGuess:
    evened = g + h[windows.targets] - h[windows.origins]
    return InputGuess(law, outputs, h, evened.max(), law @ evened)


def by_alternation(problem: WindowProblem, law: Array, tolerance: float, passes: int) -> InputGuess:
    """The best of Blahut and Arimoto's steps from a law, under Anderson's acceleration.

    A step takes the Gibbs law of g + log μ(x_n | x before). It is quick where noise is low.
    """
    windows, gibbs = problem.windows, Gibbs(problem.windows)
    points: list[Array] = [np.log(moves(windows, law))]
    changes: list[Array] = []
    best, stalled = InputGuess(law, law, gibbs.h), 0
    for _ in range(min(passes // 2 + 1, _ALTERNATIONS)):
        outputs, g = gradient(problem, law)
        image = np.log(moves(windows, gibbs.law(g + np.log(moves(windows, law)))))
        guess = _judged(windows, law, outputs, g, gibbs.h)
        before, best = best, best.merged(guess)
        stalled = 0 if best.gap < before.gap - tolerance / 10 else stalled + 1
        if best.gap < tolerance or stalled > _PATIENCE:
            break
        changes = [*changes[1 - _HISTORY :], image - points[-1]]
        points = points[-len(changes) :]
        shares = np.linalg.lstsq(np.diff(changes, axis=0).T, changes[-1])[0]
        mixed = image - shares @ np.diff(np.add(points, changes), axis=0)
        law = gibbs.law(np.clip(mixed, image - 2, image + 2))
        points.append(np.log(moves(windows, law)))
    return best


def _curvature(problem: WindowProblem, outputs: Array, stiffness: Array, change: Array) -> Array:
    """Minus the Hessian of F, plus a diagonal, times a change of μ. It costs two passes."""
    moved, prefixes = problem.outputs.forward(change[None])[0], problem.outputs.prefixes
    shorter = np.bincount(prefixes, moved) / (np.bincount(prefixes, outputs) + _TINY)
    relative = moved / (outputs + _TINY) - shorter[prefixes]
    return np.asarray(problem.outputs.backward(relative[None])[0] + stiffness * change)


class _Balance:
    """Splits forces on the windows into a level, the change of an h, and a stationary motion.

    The motion is `mobility` times what remains of the force. One dense inverse serves all forces.
    """

    def __init__(self, windows: Windows, mobility: Array) -> None:
        self._windows, self.mobility = windows, mobility
        origins, targets = windows.origins, windows.targets
        matrix = np.zeros((windows.contexts, windows.contexts))
        for a, b in (origins, targets), (targets, origins):
            np.add.at(matrix, (a, a), mobility)
            np.add.at(matrix, (a, b), -mobility)
        matrix[0] = matrix[:, 0] = self._net(mobility)
        scale = np.outer(*[np.diag(matrix) ** -0.5] * 2)
        self._inverse = np.linalg.inv(matrix * scale) * scale

    def _net(self, flows: Array) -> Array:
        """The flow into each context less that out of it. At 0 it is the total flow instead."""
        net = np.bincount(self._windows.targets, flows) - np.bincount(self._windows.origins, flows)
        return np.concatenate([[flows.sum()], net[1:]])

    def evened(self, force: Array) -> tuple[Array, Array]:
        """What remains of a force, and the h whose change was added to it."""
        h = -self._inverse @ self._net(self.mobility * force)
        level, h[0] = h[0], 0
        return force + level + h[self._windows.targets] - h[self._windows.origins], h


def _conjugate_gradients(
    times: Callable[[Array], Array], force: Array, balance: _Balance
) -> tuple[Array, Array]:
    """A stationary change for which `times` nearly balances a force, and the h for the rest."""
    (residual, h), mobility = balance.evened(force), balance.mobility
    change, enough = 0 * force, _INEXACT**2 * residual @ (mobility * residual)
    directions, images = np.zeros((2, _CONJUGATE_STEPS, len(force)))
    for k in range(_CONJUGATE_STEPS):
        direction = mobility * residual
        if not direction @ residual > enough:
            break
        direction -= (images[:k] @ direction) @ directions[
            :k
        ]  # rounding defeats a short recurrence
        image = times(direction)
        if not (square := direction @ image) > 0:
            break
        directions[k], images[k] = direction / np.sqrt(square), image / np.sqrt(square)
        part = directions[k] @ residual
        residual, more = balance.evened(residual - part * images[k])
        change, h = change + part * directions[k], h + more
    return change, h


def _longest_step(values: Array, change: Array) -> float:
    """The part of a change, up to all of it, that keeps positive values safely positive."""
    return float(1 / max(1, (-change / values).max() / 0.995))


def by_newton(problem: WindowProblem, law: Array, tolerance: float, passes: int) -> InputGuess:
    """The best of the steps of a primal-dual interior method, from a positive stationary law.

    It does not stall where noise is high or μ has zeros. Each step is found by conjugate gradients.
    """
    windows, gibbs, size = problem.windows, Gibbs(problem.windows), len(law)
    h, slack = np.zeros(windows.contexts), _FIRST_SLACK / size / law
    best, last = InputGuess(law, law, h), problem.outputs.passes + passes
    for _ in range(_NEWTON_STEPS):
        outputs, g = gradient(problem, law)
        guess = _judged(windows, law, outputs, g, h)
        best = best.merged(guess)
        if best.gap < tolerance or problem.outputs.passes > last:
            break
        barrier = max(float(law @ slack) / 20, tolerance / 4) / size
        balance, stiffness = _Balance(windows, law / (slack + _USUAL_CURVATURE)), slack / law
        times = partial(_curvature, problem, outputs, stiffness)
        force = g + h[windows.targets] - h[windows.origins] - guess.value + barrier / law
        change, correction = _conjugate_gradients(times, force, balance)
        easing = barrier / law - slack - stiffness * change
        part = min(_longest_step(law, change), _longest_step(slack, easing))
        law, slack, h = gibbs.balanced(law + part * change), slack + part * easing, h + correction
    return best
