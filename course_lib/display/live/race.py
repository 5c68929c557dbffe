"""The runs of a race. Those of the library's own rules and surfaces are computed only once."""

import pickle
from contextlib import suppress
from typing import Any

from course_lib.display.live.settings import Entrant
from course_lib.display.live.state import Step, watched
from course_lib.engine.purity import broadcasts
from course_lib.gradients import Array
from course_lib.runs import Result, run

REMEMBERED_STEPS = 50_000


class Runner:
    def __init__(self, steps: int):
        self.steps = steps
        self._known: dict[bytes, tuple[Result, list[Step]]] = {}

    def run(
        self, entrant: Entrant, f: Any, start: Array, values: dict[str, Any]
    ) -> tuple[Result, list[Step]]:
        """The result, and what the rule saw at each step if its state is to be shown."""
        key = self.inputs(entrant, f, start, values)
        if key is not None and key in self._known:
            return self._known[key]
        seen: list[Step] = []
        rule = watched(entrant.rule, seen) if values["state"] == entrant.label else entrant.rule
        result = run(rule, f, start, self.steps, **entrant.settings_for(values))
        if key is not None:
            if len(self._known) * self.steps > REMEMBERED_STEPS:
                self._known.clear()
            self._known[key] = result, seen
        return result, seen

    def inputs(
        self, entrant: Entrant, f: Any, start: Array, values: dict[str, Any]
    ) -> bytes | None:
        """All that a run depends on, or None unless its code is declared pure and unpatched."""
        settings = entrant.settings_for(values)
        if not (broadcasts(entrant.rule) and broadcasts(f)):
            return None
        if not all(isinstance(value, int | float) for value in settings.values()):
            return None
        attributes = [getattr(f, name) for name in dir(f) if not name.startswith("__")]
        data = [value for value in attributes if not callable(value)]
        defaults = entrant.rule.__defaults__, entrant.rule.__kwdefaults__
        is_watched = values["state"] == entrant.label
        with suppress(pickle.PicklingError, TypeError, AttributeError):
            return pickle.dumps((entrant.label, is_watched, defaults, id(f), data, start, settings))
        return None
