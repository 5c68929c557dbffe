"""Which rules and objectives can work on many points at once.

Many points are one array with the coordinates on its first axis: shape (d, n). Code that uses
`if` on a value, or a norm with no axis, would give wrong answers on such an array without any
error. So nothing is assumed to broadcast until it is declared to, and a wrapper or a subclass
does not inherit the declaration.
"""

from typing import Any, TypeVar
from weakref import WeakSet

import numpy as np

T = TypeVar("T")

_declared: WeakSet[Any] = WeakSet()


def elementwise(rule_or_class: T) -> T:
    """Declare that a rule, an objective or a class of objectives treats each column on its own.

    Such a rule also takes one gradient a step, and changes no array in place.
    """
    _declared.add(rule_or_class)
    return rule_or_class


def broadcasts(thing: Any) -> bool:
    return any(thing is known or type(thing) is known for known in _declared)


def values_at(f: Any, points: np.ndarray) -> np.ndarray:
    """f at each row of `points`, shape (n, d), in one pass where f allows it."""
    with np.errstate(all="ignore"):
        return f(points.T) if broadcasts(f) else np.array([f(w) for w in points])
