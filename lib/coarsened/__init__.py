"""Bayesian intervals for a mean or median, without a model for the data.

Every estimator runs one pipeline:  Sample → Estimate → Likelihood × Prior → Posterior.

    _validation/    arguments to a Sample
    _estimation/    Sample to Estimate
    _likelihoods/   Estimate to Likelihood; the paper's own model is in power_variance.py
    _inference/     which likelihood applies (selection.py), and Bayes' rule
    _integration/   the quadrature behind Bayes' rule

Internally a single posterior is a batch of one element, and the last axis of an array indexes the
elements of the batch (_array_utils.py).
"""

from coarsened._contrasts import difference, odds_ratio, ratio
from coarsened._estimators import geometric_mean, mean, median
from coarsened._exceptions import DataError, PriorWarning
from coarsened._likelihoods.base import Rule
from coarsened._posterior import Interval, Posterior
from coarsened._priors import prior_from_interval
from coarsened._summaries import from_estimate, from_interval, from_likelihood, from_summary
lazy from coarsened import io as io
lazy from coarsened import paper as paper
lazy from coarsened import rivals as rivals
lazy from coarsened import simulation as simulation
lazy from coarsened import text as text

__version__ = "0.5.0"
__all__ = [
    "DataError",
    "Interval",
    "Posterior",
    "PriorWarning",
    "Rule",
    "difference",
    "from_estimate",
    "from_interval",
    "from_likelihood",
    "from_summary",
    "geometric_mean",
    "mean",
    "median",
    "odds_ratio",
    "prior_from_interval",
    "ratio",
]
