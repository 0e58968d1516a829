"""The names that `import hmmsym` offers."""

from hmmsym.answers.formulas import ClosedForm
from hmmsym.answers.series_types import DecimalSeries, Series
from hmmsym.api.beyond import excess, excess_series, renyi_series, variance_series
from hmmsym.api.capacity import capacity, capacity_series
from hmmsym.api.checks import check
from hmmsym.api.conditional import birch_bounds, conditional_values
from hmmsym.api.convergence import convergence, settling
from hmmsym.api.distances import distances
from hmmsym.api.examples import example
from hmmsym.api.finite import (
    block_cross_entropy,
    block_entropy,
    block_kl,
    conditional_cross_entropy,
    conditional_entropy,
    conditional_kl,
    finite,
    word_probabilities,
    word_probability,
)
from hmmsym.api.formulas import closed_form
from hmmsym.api.inference import (
    chernoff_information,
    fisher_information,
    log_likelihood_variance,
    log_ratio_variance,
    renyi_rate,
)
from hmmsym.api.latex import latex
from hmmsym.api.models import max_entropy, memoryless_path, sitewise, through
from hmmsym.api.moments import (
    moment,
    moment_asymptotics,
    moment_growth,
    moment_matrix,
    repaired_streit,
    streit_approximation,
)
from hmmsym.api.rates import (
    cross_entropy_rate,
    entropy_rate,
    information_rate,
    juang_rabiner,
    kl_rate,
    lyapunov_exponent,
)
from hmmsym.api.series import cross_entropy_series, entropy_series, information_series, kl_series
from hmmsym.checking.saved import check_result
from hmmsym.checking.verification import verify
from hmmsym.formats.files import load, save
from hmmsym.formats.libraries import as_model, to_hmmlearn
from hmmsym.model.channels import Channel
from hmmsym.model.densities import Gaussian, Poisson
from hmmsym.model.families import (
    almost_memoryless,
    binary_symmetric,
    erasure,
    gilbert_elliott,
    high_snr,
)
from hmmsym.model.gaussian_channels import gaussian_channel
from hmmsym.model.hmm import HMM, ModelLike
from hmmsym.model.sources import even_process, iid, markov_chain, markov_source, rll
from hmmsym.model.standard_channels import (
    binary_symmetric_channel,
    dicode_channel,
    erasure_channel,
    gilbert_elliott_channel,
    z_channel,
)
from hmmsym.output.figures import plot_convergence, plot_distances, plot_rate, plot_settling
from hmmsym.results.attained import Capacity
from hmmsym.results.checks import Check, Verification
from hmmsym.results.convergence import Convergence
from hmmsym.results.decimal_series import LogCoefficient
from hmmsym.results.finite import Finite, Value
from hmmsym.results.matrix import Distances, Matrix
from hmmsym.results.rates import Certified, Estimate, Exact, Rate
from hmmsym.results.settling import Settling
from hmmsym.runtime.errors import HmmsymError, HypothesisError, InputError, LimitError, Note
from hmmsym.runtime.limits import unlimited
from hmmsym.runtime.progress import show_progress

__all__ = [
    "HMM",
    "Capacity",
    "Certified",
    "Channel",
    "Check",
    "ClosedForm",
    "Convergence",
    "DecimalSeries",
    "Distances",
    "Estimate",
    "Exact",
    "Finite",
    "Gaussian",
    "HmmsymError",
    "HypothesisError",
    "InputError",
    "LimitError",
    "LogCoefficient",
    "Matrix",
    "ModelLike",
    "Note",
    "Poisson",
    "Rate",
    "Series",
    "Settling",
    "Value",
    "Verification",
    "almost_memoryless",
    "as_model",
    "binary_symmetric",
    "binary_symmetric_channel",
    "birch_bounds",
    "block_cross_entropy",
    "block_entropy",
    "block_kl",
    "capacity",
    "capacity_series",
    "check",
    "check_result",
    "chernoff_information",
    "closed_form",
    "conditional_cross_entropy",
    "conditional_entropy",
    "conditional_kl",
    "conditional_values",
    "convergence",
    "cross_entropy_rate",
    "cross_entropy_series",
    "dicode_channel",
    "distances",
    "entropy_rate",
    "entropy_series",
    "erasure",
    "erasure_channel",
    "even_process",
    "example",
    "excess",
    "excess_series",
    "finite",
    "fisher_information",
    "gaussian_channel",
    "gilbert_elliott",
    "gilbert_elliott_channel",
    "high_snr",
    "iid",
    "information_rate",
    "information_series",
    "juang_rabiner",
    "kl_rate",
    "kl_series",
    "latex",
    "load",
    "log_likelihood_variance",
    "log_ratio_variance",
    "lyapunov_exponent",
    "markov_chain",
    "markov_source",
    "max_entropy",
    "memoryless_path",
    "moment",
    "moment_asymptotics",
    "moment_growth",
    "moment_matrix",
    "plot_convergence",
    "plot_distances",
    "plot_rate",
    "plot_settling",
    "renyi_rate",
    "renyi_series",
    "repaired_streit",
    "rll",
    "save",
    "settling",
    "show_progress",
    "sitewise",
    "streit_approximation",
    "through",
    "to_hmmlearn",
    "unlimited",
    "variance_series",
    "verify",
    "word_probabilities",
    "word_probability",
    "z_channel",
]
