"""The commands that print a result. Each imports its engines, so that --help is quick."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

import hmmsym
from hmmsym.cli.inputs import Inputs, names_a_kind, reads_models
from hmmsym.cli.shell import (
    digits_option,
    order_option,
    reporting,
    seed_option,
    symmetric_option,
    var_option,
)
from hmmsym.runtime.errors import InputError

if TYPE_CHECKING:
    from hmmsym.results.base import Result

verify_option = click.option(
    "--verify", is_flag=True, help="Check the result against the definition."
)
around_option = click.option("--around", default="0", metavar="X", help="The point of expansion.")
variables_option = click.option(
    "--var",
    metavar="NAME[,NAME]",
    help="The variables. Default: epsilon, delta or the only parameter.",
)


def answered(inputs: Inputs, form: str, statistic: str = "Expectation", **options: object) -> Any:
    """The result of a question. Its form and statistic are named, as their classes load slowly."""
    from hmmsym.answers.path import answer
    from hmmsym.question import forms, statistics
    from hmmsym.question.question import ask

    subject = inputs.subject()
    return answer(ask(subject, getattr(forms, form), getattr(statistics, statistic), **options))


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(hmmsym.__version__)
def main() -> None:
    """Divergence, entropy and information rates of hidden Markov models.

    With one model file a command gives the entropy, and with two the divergence of P from Q.
    """


@main.command()
@click.option("--n", type=int, required=True, metavar="N", help="The number of symbols.")
@reads_models("P [Q]")
@names_a_kind
@reporting()
def finite(inputs: Inputs, n: int) -> Any:
    """Exact D_N and the block divergence."""
    return answered(inputs, "AtLength", n=n)


@main.command()
@order_option
@click.option("--n", type=int, metavar="N", help="Expand D_N, not the rate.")
@variables_option
@click.option(
    "--digits", type=int, metavar="D", help="Decimals: for interior points and infinite sums too."
)
@around_option
@click.option("--bound", metavar="X", help="Prove a bound on the remainder, up to X.")
@verify_option
@reads_models("P [Q]")
@names_a_kind
@reporting()
def series(inputs: Inputs, bound: str | None, verify: bool, **options: Any) -> Any:
    """Exact coefficients of the rate, or of D_N, in a small parameter."""
    from hmmsym.checking.verification import verified

    found = answered(inputs, "AsSeries", **options)
    found = found if bound is None else found.with_bound(bound)
    return verified(found) if verify else found


@main.command()
@var_option
@around_option
@reads_models("P [Q]")
@names_a_kind
@reporting()
def radius(inputs: Inputs, **options: Any) -> Any:
    """A proved bound and an estimate for the radius of convergence."""
    return answered(inputs, "AsRadius", **options)


@main.command()
@order_option
@click.option("--n", type=int, metavar="N", help="The longest word. Default: as many as is quick.")
@var_option
@reads_models("P [Q]")
@names_a_kind
@reporting()
def settle(inputs: Inputs, **options: Any) -> Any:
    """Where each coefficient of D_N becomes final."""
    return answered(inputs, "AsSettling", **options)


@main.command()
@click.option(
    "--regime",
    type=click.Choice(["high-snr", "almost-memoryless"]),
    required=True,
    help="Emission matrices I + epsilon*T, or transition matrices 1*q + delta*T.",
)
@click.option("--order", type=int, required=True, metavar="K", help="The coefficient wanted.")
@click.option("--entropy", is_flag=True, help="The entropy's, not the divergence's.")
@click.option("--at", is_flag=True, help="Evaluate it exactly at the models P [Q].")
@var_option
@verify_option
@reads_models("[--at P [Q]]", required=False)
@reporting()
def formula(
    inputs: Inputs, regime: str, order: int, entropy: bool, at: bool, var: str | None, verify: bool
) -> Result:
    """Derive a coefficient for any alphabet."""
    if at != bool(inputs.files):
        raise InputError("--at takes one or two model files, and model files need --at")
    models = inputs.models()
    return hmmsym.closed_form(
        regime,
        order,
        entropy=entropy or len(models) == 1,
        at=models,
        var=var,
        verify=verify,
        bits=inputs.bits,
    )


@main.command()
@click.option("--claim", metavar="EXPR", help="A series in any spelling, or as printed.")
@click.option("--order", type=int, metavar="K", help="The order through which it is claimed.")
@click.option("--rounded", is_flag=True, help="Its decimals need only be rightly rounded.")
@click.option("--n", type=int, metavar="N", help="The claim is about D_N.")
@variables_option
@around_option
@reads_models("P [Q] | RESULT.json")
@names_a_kind
@reporting()
def check(inputs: Inputs, claim: str | None, order: int | None, **options: Any) -> Result:
    """Decide whether a typed series, or a saved result, is right."""
    from hmmsym.checking import claims

    if claim is None and order is None and len(inputs.paths) == 1 and not inputs.settings:
        return hmmsym.check_result(inputs.files[0])
    if claim is None or order is None:
        raise InputError("give models with --claim and --order, or one saved result alone")
    subject = inputs.subject(set_values=False)
    return claims.check(subject, claim, inputs.settings, order=order, **options)


@main.command()
@digits_option
@click.option("--alpha", metavar="A", help="The Renyi rate of this order.")
@click.option("--chernoff", is_flag=True, help="The Chernoff information of P and Q.")
@click.option("--variance", is_flag=True, help="The variance of what the rate is the mean of.")
@click.option(
    "--method",
    type=click.Choice(["exact", "operator", "words", "sampling"]),
    help="Default: the best.",
)
@seed_option
@reads_models("P [Q]")
@names_a_kind
@reporting()
def rate(inputs: Inputs, chernoff: bool, variance: bool, **options: Any) -> Any:
    """The rate as a number: exact, certified or estimated."""
    flags = {"Renyi": options["alpha"] is not None, "Chernoff": chernoff, "Variance": variance}
    statistic, *others = [name for name, given in flags.items() if given] or ["Expectation"]
    if others:
        raise InputError("--alpha, --chernoff and --variance each stand alone")
    return answered(inputs, "AsNumber", statistic, **options)


@main.command()
@click.option("--power", required=True, metavar="T", help="Any real number.")
@click.option("--n", type=int, metavar="N", help="The moment on N symbols, not its growth rate.")
@digits_option
@reads_models("P [Q]")
@reporting()
def moments(inputs: Inputs, **options: Any) -> Any:
    """The growth rate of E_P[Q^T], which has no unit."""
    inputs = replace(inputs, bits=False, kind="cross-entropy")
    return answered(inputs, "AsNumber", "LikelihoodMoment", **options)


@main.command()
@digits_option
@symmetric_option
@click.option(
    "--jobs", type=click.IntRange(1), help="Workers. Default: all cores, for many models."
)
@click.option("--errors", is_flag=True, help="CSV: add the errors, in further columns.")
@seed_option
@reads_models("P...")
@reporting("csv")
def distances(
    inputs: Inputs, digits: int | None, symmetric: bool, jobs: int | None, seed: int
) -> Result:
    """The matrix of rates between many models."""
    return hmmsym.distances(
        inputs.models(), digits, symmetric=symmetric, jobs=jobs, seed=seed, bits=inputs.bits
    )
