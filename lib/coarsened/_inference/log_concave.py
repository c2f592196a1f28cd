"""The split Normal likelihood that replaces a model's own under a prior on an effect.

Student's t has heavier tails than a Normal prior. So the further an estimate is from a sceptical
prior, the less it would move the posterior. See "Priors on an effect" in chapters/designs.ipynb.
"""

import numpy as np

from coarsened._estimation.estimate import Estimand, Estimate
from coarsened._inference.model import DEFAULT_TAIL, Model
from coarsened._likelihoods.base import Likelihood
from coarsened._likelihoods.log_scale import LogScaleLikelihood
from coarsened._likelihoods.split_normal import SplitNormalLikelihood
from coarsened.typing import Array, BoolOrMask

_MIN_MARGIN_RATIO = 0.25  # of one side of an interval to the other
_MIN_MARGIN_RTOL = 1e-6  # relative to the estimate, if both sides have zero length


def use_split_normal_where(model: Model, mask: BoolOrMask) -> Model:
    """Return `model`, which has no prior, with the split Normal for the elements under `mask`.

    It passes through their 95% limits under the default prior, on the log scale for a ratio.
    """

    def build_likelihood(estimate: Estimate) -> Likelihood:
        limits = model.compute_interval_where(np.broadcast_to(mask, model.size))
        transform = np.log if estimate.estimand is Estimand.RATIO else np.positive
        center = transform(estimate.value)
        margins = abs(transform(limits) - center)
        uses_ranks = np.isnan(estimate.se)
        margins = np.where(uses_ranks, _widen_tied_margins(margins, center), margins)
        likelihood = SplitNormalLikelihood.from_margins(center, margins, DEFAULT_TAIL)
        if estimate.estimand is Estimand.RATIO:
            return LogScaleLikelihood.from_inner(likelihood)
        return likelihood

    return model.replace_likelihood_where(mask, build_likelihood)


def _widen_tied_margins(margins: Array, center: Array) -> Array:
    """Return `margins`, of shape (2, k), with each at least a quarter of the other.

    Ties can put a limit of a contrast of medians on its estimate, `center`. The posterior would
    then lie wholly on the other side, and exclude that estimate even if it is no effect.
    """
    other_side = np.where(np.isfinite(margins), margins, 0)[::-1]
    point_mass_margin = _MIN_MARGIN_RTOL * np.where(center == 0, 1, abs(center))
    return np.maximum(margins, np.maximum(_MIN_MARGIN_RATIO * other_side, point_mass_margin))
