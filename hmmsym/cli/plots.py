"""The commands that draw a figure."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import click

import hmmsym
from hmmsym.cli.commands import answered, main
from hmmsym.cli.inputs import Inputs, names_a_kind, reads_models
from hmmsym.cli.shell import (
    digits_option,
    drawing,
    order_option,
    symmetric_option,
    var_option,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@main.group()
def plot() -> None:
    """Figures, as PDF, SVG or PNG."""


@plot.command()
@click.option(
    "--between", nargs=2, required=True, metavar="LOW HIGH", help="The range of the variable."
)
@click.option(
    "--order", type=int, help="The order of the series. Default: 12, or 2 for a capacity."
)
@click.option(
    "--capacity",
    is_flag=True,
    help="The capacity across --through, for sources with the words of P.",
)
@var_option
@reads_models("P [Q]")
@names_a_kind
@drawing
def rate(
    inputs: Inputs, between: tuple[str, str], order: int | None, capacity: bool, var: str | None
) -> Axes:
    """The rate against a parameter, with its series and Pade approximant."""
    from hmmsym.output.figures import rate_figure

    inputs = replace(inputs, kind="information") if capacity else inputs
    return rate_figure(inputs.subject(), between, order, var, None, capacity)


@plot.command()
@click.option("--n", type=int, help="The longest word. Default: 12, or fewer for many symbols.")
@reads_models("P [Q]")
@names_a_kind
@drawing
def convergence(inputs: Inputs, n: int | None) -> Axes:
    """D_N against N, with its limit."""
    from hmmsym.output.figures import convergence_figure

    return convergence_figure(inputs.subject(), n, None)


@plot.command()
@order_option
@var_option
@reads_models("P [Q]")
@names_a_kind
@drawing
def settle(inputs: Inputs, order: int, var: str | None) -> Axes:
    """The settling table."""
    return hmmsym.plot_settling(answered(inputs, "AsSettling", order=order, var=var))


@plot.command()
@digits_option
@symmetric_option
@reads_models("P...")
@drawing
def distances(inputs: Inputs, digits: int | None, symmetric: bool) -> Axes:
    """The matrix of rates between many models."""
    return hmmsym.plot_distances(
        hmmsym.distances(inputs.models(), digits, symmetric=symmetric, bits=inputs.bits)
    )
