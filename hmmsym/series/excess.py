"""The exact series of the excess Σ_N (D_N − D), from stationary starts.

Each coefficient of D_N settles to that of D at a finite N, where the moments of the skeleton stop
changing. So each coefficient of the excess is a finite sum.
"""

from itertools import islice

from hmmsym.model import reduction
from hmmsym.model.quantity import Quantity, Term
from hmmsym.runtime.progress import track
from hmmsym.series import expansion, hypotheses
from hmmsym.series.coefficients import Expansion, Tally
from hmmsym.windows.memory import LongMemoryError


def _of_term(term: Term, variable: str, order: int) -> Tally:
    """Minus the term's excess. Q must forget, or terms too small to see could add up over time."""
    expansion.recurrent_filter(term, variable, order)
    longest = (order + 2) * (2 * term.scorer.states + 2)
    walk, total = expansion.Conditionals(term, variable, order, 2 * order + 4), Tally(order)
    for n, (value, final) in track(enumerate(islice(walk.values(), longest)), "symbols"):
        if final > order:
            total.add(value, -n)
            return total
        total.add(value, +1)
    raise LongMemoryError(
        f"coefficient {final} of D_N has not settled at N = {longest}, so that of the excess seems "
        "to be an infinite sum"
    )


def series(quantity: Quantity, variable: str, order: int) -> Expansion:
    """The series for stationary models. It costs about as much as one of D_N at N = order + 2."""
    total = Tally(order)
    for term in reduction.simplified(quantity):
        total.add(_of_term(term, variable, order), -term.sign)
    return total.coefficients(hypotheses.positive_leads(quantity, variable))
