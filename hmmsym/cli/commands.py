"""The commands that print a result. Each imports its engines, so that --help is quick."""

from __future__ import annotations

import functools
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import hmmsym
from hmmsym.cli.inputs import Command, Inputs, names_a_kind, reads_models
from hmmsym.cli.shell import (
    digits_option,
    order_option,
    reporting,
    require_writable,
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


_STATISTIC_FLAGS = {
    "variance": "The variance of what the rate is the mean of.",
    "excess": "The excess: the sum over N of D_N - D.",
    "chernoff": "The Chernoff information of P and Q.",
    "capacity": "The capacity across --through, for sources with the words of P.",
}


def names_a_statistic(*flags: str) -> Command:
    """Give a command --alpha and these flags, as the one argument `statistic` beside `alpha`."""

    def decorate(command: Command) -> Command:
        @click.option(
            "--alpha", metavar="A", help="The Renyi rate of this order, which may be inf."
        )
        @functools.wraps(command)
        def run(**own: Any) -> None:
            given = [flag for flag in flags if own.pop(flag)] + ["alpha"] * (
                own["alpha"] is not None
            )
            if given[1:]:
                raise click.UsageError(f"--{given[0]} and --{given[1]} each stand alone")
            if given == ["capacity"]:
                own["inputs"] = replace(own["inputs"], kind="information")
            command(statistic=given[0] if given else "rate", **own)

        for flag in flags:
            click.option(f"--{flag}", is_flag=True, help=_STATISTIC_FLAGS[flag])(run)
        return run

    return decorate


def answered(inputs: Inputs, form: str, statistic: str = "rate", **options: object) -> Any:
    """The result of a question. Its form and statistic are named, as their classes load slowly."""
    from hmmsym.answers.path import answer
    from hmmsym.question import forms
    from hmmsym.question.question import ask, named

    subject = inputs.subject()
    return answer(ask(subject, getattr(forms, form), named(statistic), **options))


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
@names_a_statistic("variance", "excess")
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
@names_a_statistic("variance", "excess", "capacity")
@names_a_kind
@reporting()
def check(
    inputs: Inputs, claim: str | None, order: int | None, statistic: str, **options: Any
) -> Result:
    """Decide whether a typed series, or a saved result, is right."""
    from hmmsym.checking import claims
    from hmmsym.question.question import named

    if claim is None and order is None and len(inputs.paths) == 1 and not inputs.settings:
        return hmmsym.check_result(inputs.files[0])
    if claim is None or order is None:
        raise InputError("give models with --claim and --order, or one saved result alone")
    subject = inputs.subject(set_values=False)
    return claims.check(subject, claim, inputs.settings, named(statistic), order=order, **options)


@main.command()
@digits_option
@click.option(
    "--method",
    type=click.Choice(["exact", "operator", "words", "sampling"]),
    help="Default: the best.",
)
@seed_option
@click.option("--verify", is_flag=True, help="With --alpha inf: check it on all short words.")
@reads_models("P [Q]")
@names_a_statistic("variance", "excess", "chernoff")
@names_a_kind
@reporting()
def rate(inputs: Inputs, verify: bool, **options: Any) -> Any:
    """The rate as a number: exact, certified or estimated."""
    found = answered(inputs, "AsNumber", **options)
    if not verify:
        return found
    from hmmsym.checking.verification import verified

    return verified(found)


@main.command()
@digits_option
@click.option(
    "--order", type=int, metavar="K", help="Give the series to this order, and no number."
)
@variables_option
@around_option
@verify_option
@click.option(
    "--save-input", type=Path, metavar="FILE", help="Write the source that attains the floor."
)
@reads_models("SOURCE --through CHANNEL")
@reporting()
def capacity(
    inputs: Inputs, order: int | None, verify: bool, save_input: Path | None, **options: Any
) -> Any:
    """The capacity of a channel, for sources with the words of this one."""
    from hmmsym.checking.verification import verified

    if inputs.through is None or len(inputs.files) != 1:
        raise InputError("a capacity takes one source and --through CHANNEL")
    inputs = replace(inputs, kind="information")
    if order is not None:
        if save_input:
            raise InputError("--save-input goes with a number, and not with --order")
        series = answered(inputs, "AsSeries", "capacity", order=order, **options)
        return verified(series) if verify else series
    if verify or options["var"] or options["around"] != "0":
        raise InputError("--verify, --var and --around are for a series: give --order")
    if save_input:
        require_writable(save_input, inputs, "--save-input")
    found = answered(inputs, "AsNumber", "capacity", digits=options["digits"])
    if save_input:
        hmmsym.save(found.input, save_input)
    return found


@main.command()
@click.option("--power", required=True, metavar="T", help="Any real number.")
@click.option("--n", type=int, metavar="N", help="The moment on N symbols, not its growth rate.")
@digits_option
@reads_models("P [Q]")
@reporting()
def moments(inputs: Inputs, **options: Any) -> Any:
    """The growth rate of E_P[Q^T], which has no unit."""
    inputs = replace(inputs, bits=False, kind="cross-entropy")
    return answered(inputs, "AsNumber", "moments", **options)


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
