"""A sampled entropy rate whose controls nearly solve Poisson's equation.

For any function φ of the belief w, the *drift* E[φ(next w) | w] − φ(w) has the mean 0. If φ solved
Poisson's equation, the expected cost plus that drift would be constant. So the drifts of a few
simple functions, fitted as controls, remove most of the spread: a hundredfold for a filter
with eight states. One drift costs symbols·states² steps.
"""

from functools import cache

import numpy as np

from hmmsym.algebra.arrays import Array, floats
from hmmsym.model.process import Process
from hmmsym.numeric import costs
from hmmsym.numeric.estimates.sampling import Sample, Simulation

_LEFT = 0.15  # the share of an extreme cost that the controls are taken to leave
_BLUR = 3e-7
_AT_ONCE = 15_000  # entries of the next beliefs, so that they stay in the cache


def _factors(states: int) -> int:
    """How many of w, √w and w·log w are used for a model of this size."""
    return min(3, costs.MOST_DRIFT_STATES // states)


def _functions(joint: Array) -> Array:
    """Σ_y P(y)·φ(belief after y) at [φ, chain], from the law of [chain, next state, symbol].

    The functions φ are the products of two factors, each of which is w_i, √w_i or w_i·log w_i.
    """
    chances = joint.sum(axis=1, keepdims=True)
    w, count = joint / chances, _factors(joint.shape[1])
    factors = np.hstack([w, np.sqrt(w), w * np.log(w)][:count])
    products = (factors * chances) @ factors.swapaxes(1, 2)
    return np.asarray(products.reshape(len(joint), -1)[:, _upper(factors.shape[1])].T)


@cache
def _upper(size: int) -> Array:
    """The flat places of a square matrix's upper triangle."""
    return np.flatnonzero(np.tri(size).T)


class DriftSimulation(Simulation):
    """The simulation of an entropy, with the drifts as further controls."""

    spread_left = 0.01

    def __init__(self, p: Process, rng: np.random.Generator, logarithmic: bool) -> None:
        super().__init__(p, [(1, p)], rng, logarithmic)
        self._steps = floats(p.G).transpose(1, 2, 0).reshape(p.states, -1)  # [state, (next, y)]
        factors = _factors(p.states) * p.states
        self.stride = max(self.stride, costs.DRIFT_STRIDE)
        self.price += costs.drift(factors, p.alphabet_size) / self.stride
        self.fewest_chains = max(self.fewest_chains, 6 * factors * (factors + 3))

    def _controls(self, beliefs: list[Array]) -> Array:
        laws, drifts = self.filters[0].laws(beliefs[0]).T, []
        for part in np.array_split(laws, 1 + len(laws) * self._steps.shape[1] // _AT_ONCE):
            after = (part @ self._steps).reshape(*part.shape, -1)
            drifts.append(_functions(after + 1e-100) - _functions(part[..., None] + 1e-100))
        return np.vstack([super()._controls(beliefs), np.hstack(drifts)])

    def sample(self, skipped: int, steps: int, chains: int) -> Sample:
        found = super().sample(skipped, steps, chains)
        # Noise of mean 0 keeps the fit from leaning on combinations of drifts that all but vanish.
        blurred = found.controls + self.rng.normal(0, _BLUR, found.controls.shape)
        return found._replace(controls=blurred, unseen=_LEFT * found.unseen)
