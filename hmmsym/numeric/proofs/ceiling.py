"""A proved upper bound on a capacity, from any guess q at the outputs and any function h.

Let q(y_n | the n − 1 outputs before) be any law. No entropy rate exceeds the cross entropy against
it, so for any source the information rate is at most the long-run mean of

    g(x) = −Σ_y W(y | x)·log q(y_n | y before) − H(W(· | the last inputs of x))

over its windows x. The changes of h from one window's context to the next telescope. So

    C ≤ max over the allowed x of  g(x) + h(x's last context) − h(x's first context).

All is in doubles, with the errors that `rounding` bounds. docs/methods/capacity.md has more.
"""

import numpy as np
from flint import arb

from hmmsym.algebra import balls
from hmmsym.algebra.arrays import Array, floats
from hmmsym.numeric.proofs import rounding
from hmmsym.runtime.errors import HypothesisError
from hmmsym.windows.constraints import InputDriven, Windows
from hmmsym.windows.outputs import Outputs

_LEAST = 2.0**-900  # of an entry or a guess. Products below it underflow by far less than UNIT.


class WindowProblem:
    """A channel of numbers on the allowed windows of one length, in doubles.

    `noise` is the entropy of the last output given the window, to within one rounding.
    """

    def __init__(self, windows: Windows, channel: InputDriven) -> None:
        if (floats(channel.rows)[channel.rows != 0] < _LEAST).any():
            raise HypothesisError("an entry of the channel is below 1e-270, too small for doubles")
        weights = [[[(0, float(w))] if w else [] for w in row] for row in channel.rows]
        self.windows, self.outputs = windows, Outputs(windows, channel, weights)
        self.noise = floats(channel.entropies)[channel.uses(windows.words)]
        self._symbols = channel.rows.shape[1]

    def surprises(self, guess: Array) -> Array:
        """−Σ_y W(y | x)·log q(y_n | y before), where q is in proportion to any weights of words."""
        weights, prefixes = np.clip(np.nan_to_num(guess), _LEAST, 1), self.outputs.prefixes
        q = weights / np.bincount(prefixes, weights)[prefixes]
        return np.asarray(self.outputs.backward(np.maximum(-rounding.log(q), 0)[None])[0])

    def ceiling(self, guess: Array, h: Array) -> arb:
        """A number that the capacity is proved not to exceed."""
        surprises, windows = self.surprises(guess), self.windows
        change = h[windows.targets] - h[windows.origins]
        error = rounding.relative(self.outputs.roundings) * surprises  # no term is negative
        error += rounding.LOG_ERROR * (1 + surprises)
        error += rounding.relative(self._symbols)  # by which q may sum to more than 1
        error += rounding.relative(4) * (surprises + self.noise + abs(change))
        return balls.largest(balls.Balls(surprises - self.noise + change, 1.01 * error))
