"""The parameters of several models at once."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol, Self, TypeVar

from hmmsym.algebra import reals
from hmmsym.algebra.rational import Scalar
from hmmsym.model.process import Process
from hmmsym.runtime.errors import HypothesisError, InputError
from hmmsym.runtime.wording import either, option

USUAL_VARIABLES = ("epsilon", "varepsilon", "eps", "ε", "ϵ", "delta", "δ")
_FEW = 8  # parameters, past which the probabilities of words are too long to factor


class Parametric(Protocol):
    @property
    def parameters(self) -> tuple[str, ...]: ...


class _Settable(Parametric, Protocol):
    def subs(self, values: Mapping[str, object], /) -> Self: ...


ModelOrChannel = TypeVar("ModelOrChannel", bound=_Settable)


def parameters(*models: Parametric) -> tuple[str, ...]:
    return tuple(sorted({name for model in models for name in model.parameters}))


def require_known(names: Sequence[str], *models: Parametric) -> None:
    known = parameters(*models)
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"{either(python='', command='--set ')}{unknown[0]}: there is no such parameter "
            f"(parameters: {', '.join(known) or 'none'})"
        )


def with_values(model: ModelOrChannel, values: Mapping[str, object]) -> ModelOrChannel:
    """The model with those of the values that it has parameters for."""
    own = {name: value for name, value in values.items() if name in model.parameters}
    return model.subs(own) if own else model


def require_numbers(*models: Parametric, but: Sequence[str] = ()) -> None:
    """Raise InputError for a parameter. An engine's models may also hold no real constant."""
    if free := [name for name in reals.free(parameters(*models)) if name not in but]:
        how = either(python=f"model.subs({free[0]}=VALUE)", command=f"--set {free[0]}=VALUE")
        raise InputError(f"a number needs a value for {', '.join(free)}: use {how}")
    if reals.hidden(parameters(*models)):
        raise HypothesisError("this is computed only for models whose entries are rational")


def expansion_variables(chosen: object, *models: Parametric) -> tuple[str, ...]:
    """The variables of a series: those `chosen`, or else epsilon, delta or the only parameter."""
    names = parameters(*models)
    if not names:
        how = either(
            python="`kl_rate`, `entropy_rate` or the like", command="`rate`, or no --order"
        )
        raise InputError(f"the models have no parameter to expand in. For a number, use {how}")
    advice = f"choose from {', '.join(names)} with {option('var')}"
    if chosen is None:
        usual = tuple(name for name in names if name.removeprefix("\\") in USUAL_VARIABLES)
        if len(usual or names) > 1:
            raise InputError(f"the variable is ambiguous: {advice}")
        return usual or names
    if str(chosen) in names:
        return (str(chosen),)
    listed = chosen if isinstance(chosen, list | tuple) else str(chosen).split(",")
    wanted = tuple(dict.fromkeys(str(name).strip() for name in listed))
    if unknown := [name for name in wanted or ("at all",) if name not in names]:
        raise InputError(f"there is no parameter {unknown[0]}: {advice}")
    return wanted


def expansion_variable(chosen: object, *models: Parametric) -> str:
    """The variable that `expansion_variables` gives, where only one will do."""
    variable, *more = expansion_variables(chosen, *models)
    if more:
        raise InputError(f"{option('var')} takes one name here")
    return variable


def probabilities(*models: Process) -> Iterator[Scalar]:
    """The entries, the stationary law and the probabilities of words of one or two symbols.

    They are nonnegative wherever the models are valid, so `Signs` can reason from them.
    """
    for model in (model for model in models if model.parameters):
        yield from model.values()
        for law in (model.initial, model.long_run):
            yield from law
            if len(model.parameters) <= _FEW:
                yield from law @ model.emits
                yield from (model.matrices.after_each_symbol(law) @ model.emits).flat
