"""Assertions on the library's errors and warnings that do not depend on their wording.

A `term` is a string that any wording of the message must contain: a parameter's name, the value
received, a label, or the argument that resolves the error, such as "power=0".
"""

import re
from contextlib import contextmanager

import pytest

import coarsened as cb


def _assert_mentions(exception, terms):
    """Assert that the message of `exception` has each of `terms`, not as part of a longer word."""
    message = str(exception)
    for term in terms:
        pattern = rf"(?<!\w){re.escape(term)}(?!\w)"
        assert re.search(pattern, message), f"{term!r} is not in {message!r}"


@contextmanager
def raises_mentioning(exception_type, *terms):
    """Assert that the block raises `exception_type` with each of `terms` in its message."""
    with pytest.raises(exception_type) as exc_info:
        yield exc_info
    _assert_mentions(exc_info.value, terms)


@contextmanager
def raises_data_error(cause, argument, *terms, columns=None):
    """Assert that the block raises a DataError with this `cause` and `argument`.

    The message must contain `terms`. `columns`, if given, is the expected mask of invalid batch
    elements, as a list.
    """
    with raises_mentioning(cb.DataError, *terms) as exc_info:
        yield exc_info
    error = exc_info.value
    assert (error.cause, error.argument) == (cause, argument)
    if columns is not None:
        assert error.columns.tolist() == columns


@contextmanager
def warns_prior_warning(cause, *terms):
    """Assert that the block emits one PriorWarning, with this `cause` and `terms` in its message.

    Yields pytest's list of recorded warnings.
    """
    with pytest.warns(cb.PriorWarning) as records:
        yield records
    [warning] = [record.message for record in records]
    assert (warning.cause, warning.argument) == (cause, "prior")
    _assert_mentions(warning, terms)
