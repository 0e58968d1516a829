"""Shorten a divergence's formula by writing it in the differences Δ = a_λ − a_μ.

The terms that hold the same runs, of whichever model, form a polynomial in a_λ and a_μ of each run.
Any two of a_λ, a_μ and Δ can stand for a run, and each run gets the pair that leaves fewest terms.
That completes squares: a_λ²/2 − a_λ·a_μ + a_μ²/2 becomes Δ²/2.
"""

from collections import defaultdict
from math import comb

from flint import fmpq

from hmmsym.formulas.clusters import Monomial, Regime, Role, SiteFactor, WeightedTerms, exposed

Span = tuple[int, int]  # the first and last site of a run

# Each role as first + sign · second.
_IN_THE_OTHERS = {
    Role.SOURCE: (Role.SCORER, +1, Role.DIFFERENCE),
    Role.SCORER: (Role.SOURCE, -1, Role.DIFFERENCE),
    Role.DIFFERENCE: (Role.SOURCE, -1, Role.SCORER),
}


def _without(terms: WeightedTerms, span: Span, role: Role) -> WeightedTerms:
    """The same polynomial, with one factor written in the other two of its run."""
    first, sign, second = _IN_THE_OTHERS[role]
    old, one, other = (SiteFactor(*span, r) for r in (role, first, second))
    result: WeightedTerms = defaultdict(fmpq)
    for monomial, weight in terms.items():
        rest = [factor for factor in monomial if factor != old]
        power = len(monomial) - len(rest)
        for k in range(power + 1):
            new = tuple(sorted(rest + [one] * (power - k) + [other] * k))
            result[new] += weight * (comb(power, k) * sign**k)
    return {monomial: weight for monomial, weight in result.items() if weight}


def _fewest_terms(terms: WeightedTerms, spans: list[Span]) -> WeightedTerms:
    for span in spans:
        terms = _without(terms, span, Role.SOURCE)
    for span in spans:
        others = (_without(terms, span, role) for role in (Role.SCORER, Role.DIFFERENCE))
        terms = min(terms, *others, key=len)
    return terms


def _with_null_terms(regime: Regime, monomial: Monomial, weight: fmpq) -> tuple[Monomial, fmpq]:
    """A term with the same mean, in which −Δ stands for a_μ where that is possible.

    Δ is a_λ − a_μ, so this subtracts the term with a_λ in that place, which must have mean 0.
    """
    if len(monomial) == 1:
        return monomial, weight
    changed = [f for f in exposed(regime, monomial) if f.role is Role.SCORER]
    factors = (f._replace(role=Role.DIFFERENCE) if f in changed else f for f in monomial)
    return tuple(sorted(factors)), weight * (-1) ** len(changed)


def in_differences(regime: Regime, terms: WeightedTerms) -> WeightedTerms:
    """Fewer terms with the same mean, written in Δ where that helps."""
    shortened: WeightedTerms = {}
    groups: dict[tuple[Span, ...], WeightedTerms] = defaultdict(dict)
    for monomial, weight in terms.items():
        if any(factor.role is Role.LOG for factor in monomial):  # these have no run of μ
            shortened[monomial] = weight
        else:
            monomial, weight = _with_null_terms(regime, monomial, weight)
            groups[tuple((f.first, f.last) for f in monomial)][monomial] = weight
    for spans, group in groups.items():
        shortened |= _fewest_terms(group, sorted(set(spans)))
    return shortened
