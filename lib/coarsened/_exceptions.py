"""Errors and warnings that carry their cause as data."""

from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class ErrorCode(StrEnum):
    """The values of `DataError.cause` and `PriorWarning.cause`: these names in lower case."""

    # Arguments
    EMPTY = auto()
    MISSING = auto()
    NEGATIVE = auto()
    NOT_FINITE = auto()
    NOT_POSITIVE = auto()
    NOT_WHOLE = auto()
    OUT_OF_ORDER = auto()
    OUT_OF_RANGE = auto()
    POWER_NEEDED = auto()

    # Samples and designs
    CONFOUNDED = auto()
    CONSTANT = auto()
    SINGLETON_STRATUM = "lonely_stratum"
    TIES = auto()
    TOO_FEW_CLUSTERS = auto()
    TOO_FEW_VALUES = auto()
    TOO_MANY_COVARIATES = auto()

    # Contrasts
    INCOMPLETE_PAIRS = auto()
    MAY_BE_ZERO = auto()
    NOT_BINARY = auto()
    NOTHING_SHARED = auto()
    SHARED_UNITS = auto()

    # Priors
    CONFLICT = auto()
    EXCLUDED_SIGN = auto()
    IMPOSSIBLE_PRIOR = auto()
    INACCURATE = auto()
    NO_MEAN = auto()
    RULED_OUT = auto()
    UNBOUNDED = auto()
    VAGUE_PRIOR = auto()


class Problem(NamedTuple):
    """A violated requirement: `code` and `argument` for programs, `message` and `hint` for users.

    `message` states the requirement, with no final full stop. `hint` says how to meet it.
    """

    code: ErrorCode
    argument: str
    message: str
    hint: str

    def format_message(self, location: str = "") -> str:
        """Return the full text, with a `location` such as " in group 'a'" after `message`."""
        return f"{self.message}{location}. {self.hint}"

    def append_received(self, received: ArrayLike, mask: ArrayLike = True) -> Problem:
        """Return a copy whose message ends with the first value of `received` under `mask`."""
        values, mask = np.broadcast_arrays(received, mask)
        return self._replace(message=f"{self.message}; got {values[mask][0]:.12g}")

    def raise_if(self, invalid_mask: ArrayLike, received: ArrayLike | None = None) -> None:
        """Raise a `DataError` that reports `received`, if any entry of `invalid_mask` is true.

        Both arguments have one entry per batch element, or one for the whole batch.
        `BatchIndex.add_error_context` later adds the label of the first invalid element.
        """
        if not np.count_nonzero(invalid_mask):
            return
        problem = self if received is None else self.append_received(received, invalid_mask)
        raise DataError(problem.format_message(), invalid_mask, problem)


class _ExceptionWithCause(Exception):
    """Base class that exposes the fields of a `Problem` as the documented attributes."""

    def __init__(
        self, message: str, columns: ArrayLike = True, problem: Problem | None = None
    ) -> None:
        super().__init__(message)
        self.columns = np.asarray(columns)
        self.problem = problem
        self.cause = problem.code.value if problem else None
        self.argument = problem.argument if problem else None
        self.reason = (problem.message, problem.hint) if problem else None


class DataError(_ExceptionWithCause, ValueError):
    """No interval can be computed from the data.

    Raise ``DataError(message, columns)`` from a method of your own to tell `simulate` which data
    sets it rejects. All attributes but `columns` are then None.

    Attributes
    ----------
    cause : str
        A code that stays the same when the message is reworded, such as "too_few_values",
        "too_few_clusters", "constant", "missing", "power_needed" or "may_be_zero".
    argument : str
        The invalid argument, or the one that would resolve the error.
    columns : array of bool
        A mask of the invalid elements of the batch.
    reason : (str, str)
        The message and the hint, without the element's label.
    """


class PriorWarning(_ExceptionWithCause, UserWarning):
    """The prior may have an unintended effect on the result.

    It conflicts with the data, excludes one sign of θ, determines a limit of the interval, or gives
    a posterior with no finite mean.

    The warning has the attributes of `DataError`. Its `cause` is "conflict", "excluded_sign",
    "vague_prior", "unbounded" or "no_mean"; :doc:`numerics` gives the rules.
    """
