"""Exact series and certified values for the information rates of hidden Markov models."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hmmsym.public import *  # noqa: F403

__version__ = "0.4.0"


def __getattr__(name: str) -> Any:
    """The engines load at first use, so that `hmmsym --help` does not wait for them."""
    if name == "testing":
        return importlib.import_module("hmmsym.testing")
    if name == "__all__" or not name.startswith("_"):
        public = importlib.import_module("hmmsym.public")
        if name == "__all__" or name in public.__all__:
            return getattr(public, name)
    raise AttributeError(f"module 'hmmsym' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__getattr__("__all__"), "testing"]
