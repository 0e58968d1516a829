"""Closed forms for any alphabet."""

from __future__ import annotations

from collections.abc import Sequence

from hmmsym.answers.formulas import ClosedForm
from hmmsym.answers.path import answer
from hmmsym.checking import verification
from hmmsym.model.hmm import ModelLike
from hmmsym.question.forms import (
    AsFormula,
)
from hmmsym.question.options import Name
from hmmsym.question.question import ask
from hmmsym.question.subjects import DIVERGENCE, ENTROPY, Subject


def closed_form(
    regime: str,
    order: int,
    *,
    entropy: bool = False,
    at: Sequence[ModelLike] | ModelLike = (),
    var: Name | None = None,
    verify: bool = False,
    bits: bool = False,
) -> ClosedForm:
    """Derive one coefficient of the divergence rate, for any numbers of states and symbols.

    Parameters
    ----------
    regime : {"high-snr", "almost-memoryless"}
        R = I + εT with M positive, or M = 1·q + δT.
    order : int
        The power of ε or δ. The number of terms grows about 3.5-fold with each order.
    entropy : bool
        The entropy rate of one model, in place of the divergence rate of two.
    at : sequence of ModelLike, optional
        Models at which the result has an exact `value` too.
    var : str or sympy.Symbol, optional
        Their small parameter, if it is not epsilon, delta or the only one.
    verify : bool
        Check the formula on random models, by exact enumeration and in mpmath.
    bits : bool
        Bits in place of nats.

    Returns
    -------
    ClosedForm

    Raises
    ------
    HypothesisError
        If a model in `at` is not of the regime's form.
    LimitError
        Past order 7.

    Examples
    --------
    >>> print(hs.closed_form("almost-memoryless", 1))
    D^(1) = E[a_lambda_12*log(p_lambda[Y_2]/p_mu[Y_2]) - a_mu_12]
    ...
    p_eta[x] = sum_{i} q_eta[i]*r_eta[i,x]
    a_eta[x,y] = sum_{i,j} q_eta[i]*r_eta[i,x]*t_eta[i,j]*r_eta[j,y]/(p_eta[x]*p_eta[y])
    """
    models = list(at) if isinstance(at, Sequence) else [at]
    subject = Subject.of(models, ENTROPY if entropy else DIVERGENCE, bits=bits)
    chosen = var if models else None
    formula: ClosedForm = answer(ask(subject, AsFormula, regime=regime, order=order, var=chosen))
    return verification.verified(formula) if verify else formula
