"""A sweep runs on a sample by default, and on the rest with `pytest -m exhaustive`."""

import pytest


def sampled(values, sample, label=str):
    """Parameters, of which those whose label is not in `sample` are marked as exhaustive."""
    labelled = [(label(value), value) for value in values]
    assert set(sample) <= dict(labelled).keys()
    return [
        pytest.param(value, id=name, marks=() if name in sample else pytest.mark.exhaustive)
        for name, value in labelled
    ]
