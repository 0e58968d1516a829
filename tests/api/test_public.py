"""The interface as an editor and a reader meet it."""

import doctest
import inspect
import math
from decimal import Decimal
from fractions import Fraction

import pytest
import sympy as sp
from helpers import example

import hmmsym as hs
from hmmsym import testing

PUBLIC = {name: getattr(hs, name) for name in hs.__all__ if callable(getattr(hs, name))}
PUBLIC |= {name: getattr(testing, name) for name in ("assert_result", "assert_series")}
DOCUMENTED = [name for name, thing in PUBLIC.items() if thing.__module__.startswith("hmmsym")]


@pytest.mark.parametrize("name", DOCUMENTED)
def test_each_docstring_has_examples_that_run(name, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for test in doctest.DocTestFinder().find(PUBLIC[name], name, extraglobs={"hs": hs}):
        runner.run(test)
    assert runner.tries and not runner.failures


@pytest.mark.parametrize("name", [name for name in DOCUMENTED if inspect.isfunction(PUBLIC[name])])
def test_each_option_is_named_and_typed(name):
    signature = inspect.signature(PUBLIC[name])
    assert signature.return_annotation is not signature.empty
    for option in signature.parameters.values():
        assert option.kind is not option.VAR_KEYWORD and option.annotation is not option.empty


def test_a_rate_compares_like_a_number():
    p, q = example("p"), example("q")
    rate, zero = hs.kl_rate(p, q), hs.kl_rate(p, p)
    assert zero == 0 and not zero and hash(zero) == hash(0) and rate != 0
    for low, high in ((0, 1), (0.03, 0.04), (Fraction(1, 30), Decimal("0.04")), (zero, sp.log(2))):
        assert low < rate <= high and not rate >= high
    infinite = hs.kl_rate(p, example("golden-mean"))
    assert infinite == math.inf and sorted([infinite, rate, zero]) == [zero, rate, infinite]
    assert round(rate, 3) == 0.035


def test_exact_results_enter_sympy():
    rate = hs.entropy_rate(example("golden-mean"))
    assert sp.sympify(rate) == 2 * sp.log(2) / 3 and sp.latex(rate) == sp.latex(rate.expr)


def test_a_number_where_a_model_belongs_names_the_keyword():
    with pytest.raises(hs.InputError, match="order=2"):
        hs.settling(example("p-snr"), 2)
    with pytest.raises(TypeError):
        hs.kl_rate(example("p"), example("q"), quantity="entropy")
