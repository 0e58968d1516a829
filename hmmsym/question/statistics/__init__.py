"""The second axis of a question: what is taken of the subject's log-likelihood.

A statistic has a method for each form that it can take, and each calls an engine: `number`,
`finite`, and for a series `series` and `estimated_series`, or on windows `exact_series` and
`ball_series`. The methods that it leaves out refuse, with the reason.
"""

from hmmsym.question.statistics.base import Estimates, Found, Optimum, Statistic, decorated
from hmmsym.question.statistics.blocks import Excess, Variance
from hmmsym.question.statistics.capacity import ChannelCapacity
from hmmsym.question.statistics.mean import Expectation, Lyapunov, PlainSample
from hmmsym.question.statistics.moments import Amplitude, LikelihoodMoment, Streit
from hmmsym.question.statistics.renyi import Chernoff, LikeliestWords, Renyi

__all__ = [
    "Amplitude",
    "ChannelCapacity",
    "Chernoff",
    "Estimates",
    "Excess",
    "Expectation",
    "Found",
    "LikeliestWords",
    "LikelihoodMoment",
    "Lyapunov",
    "Optimum",
    "PlainSample",
    "Renyi",
    "Statistic",
    "Streit",
    "Variance",
    "decorated",
]
