"""The hyperparameters of each rule in a race, and the sliders that change them."""

import inspect
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from course_lib.display.live.controls import Choice, Control, LogSlider, Slider, among
from course_lib.engine.stepping import Rule, name_of
from course_lib.objectives import Quadratic
from course_lib.runs import OPTIONS, run

DECAYS = [*np.arange(0, 0.9, 0.05), *np.arange(0.9, 0.99, 0.01), 0.99, 0.995, 0.999, 0.9999]


class Entrant:
    """A rule in a race, with its share of the race's options."""

    def __init__(self, label: str, rule: Rule, options: dict[str, Any]):
        given = {}
        for name, value in options.items():
            each = value if isinstance(value, dict) else {rule: value}
            for key in (name_of(rule), label, rule):
                if key in each and _takes(rule, name):
                    given[name] = each[key]

        parameters = list(inspect.signature(rule).parameters.values())[2:]
        defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        starred = [p.name for p in parameters if p.name in defaults and p.kind == p.KEYWORD_ONLY]
        state = _state_names(rule, {name: given[name] for name in given if name not in OPTIONS})
        rest = {name: value for name, value in defaults.items() if name not in (state or ())}
        tunable = {n: v for n, v in rest.items() if n in (starred or rest) and isinstance(v, Real)}
        unset = {n: v for n, v in rest.items() if n not in (*starred, *given)}
        empty = [n for n, v in unset.items() if v is None or not (isinstance(v, bool) or np.any(v))]

        self.label, self.rule = label, rule
        self.settings = tunable | given  # hyperparameters and options of `run`, as the lab opens
        self.forgotten = [] if state is None else empty  # taken like state, but not returned

    def settings_for(self, values: dict[str, Any]) -> dict[str, Any]:
        """Each from the rule's own slider, or else the shared one, or else as it was given."""
        return {
            name: values.get(f"{name} ({self.label})", values.get(name, value))
            for name, value in self.settings.items()
        }


def entrants(rules: dict[str, Rule], options: dict[str, Any]) -> list[Entrant]:
    known = {*rules, *rules.values(), *map(name_of, rules.values())}
    for name, value in options.items():
        takers = [rule for rule in rules.values() if _takes(rule, name)]
        if not takers:  # `run` words the error, with its guess at what was meant
            run(next(iter(rules.values())), Quadratic(), [1, 1], 0, **{name: value})
        if isinstance(value, dict):
            for key in value.keys() - known:
                shown = name_of(key) if callable(key) else key
                raise TypeError(f"{name} is set for {shown!r}, which is not in the race.")
        elif len(rules) > 1 and isinstance(value, list | tuple | np.ndarray):
            each = ", ".join(f"{name_of(r)}: {v}" for r, v in zip(takers, value, strict=False))
            raise TypeError(
                f"Say which rule each {name} is for: {name}={{{each}}}. "
                f"To give one rule all of them: {name}={{{name_of(takers[0])}: {value}}}."
            )
    return [Entrant(label, rule, options) for label, rule in rules.items()]


def _takes(rule: Rule, name: str) -> bool:
    parameters = inspect.signature(rule).parameters.values()
    return name in OPTIONS or any(p.name == name or p.kind == p.VAR_KEYWORD for p in parameters)


def _state_names(rule: Rule, hyperparameters: dict[str, Any]) -> set[str] | None:
    """What the rule returns beside w, or None if it fails, as the lab itself will then show.

    It is tried on a bowl of our own, because the learner's function may keep state.
    """
    with suppress(Exception):
        trial = run(rule, Quadratic(), [1, 1], 2, record_state=True, **hyperparameters)
        if trial.steps:
            return {name for state in trial.states for name in state}
    return None


def sliders(race: list[Entrant]) -> dict[str, Control]:
    """One slider a name, lr first. Where rules share a name, it leads a slider for each."""
    names = dict.fromkeys(name for entrant in race for name in entrant.settings)
    controls: dict[str, Control] = {}
    for name in sorted(names, key=lambda name: name != "lr"):
        each = {e.label: e.settings[name] for e in race if name in e.settings}
        numbers = [isinstance(value, Real) for value in each.values()]
        if not any(numbers) or name in OPTIONS and name != "batch_size":
            continue
        crowded = sum(not control.folded for control in controls.values()) >= 6
        own = {
            f"{name} ({label})": _slider(name, f"{name} ({label})", value)
            for label, value in each.items()
            if isinstance(value, Real)
        }
        alike = all(numbers) and len(set(each.values())) == 1
        if all(numbers):  # else some rule has a schedule or an array, which no slider can hold
            lead = controls[name] = _slider(name, name, next(iter(each.values())))
            lead.folded = crowded or name == "eps"
            if len(each) == 1:
                continue
            lead.leads = list(own)
            if not alike:
                lead.label = f"{name}, all together"
        for control in own.values():
            control.folded = crowded or name == "eps" or alike
        controls |= own
    return controls


def _slider(name: str, label: str, value: Any) -> Control:
    if isinstance(value, bool):
        return Choice(label, [value, not value])
    if isinstance(value, int) and value > 0 and name != "lr":
        return LogSlider(label, value, 1, max(10 * value, 100))
    value = float(value)
    if name.startswith(("rho", "beta", "gamma", "mu", "momentum", "decay")) and 0 <= value < 1:
        return among(label, value, np.round(DECAYS, 4))
    if value > 0:
        return LogSlider(label, value, value / 100, value * (1e8 if name == "eps" else 100), 80)
    return Slider(label, value, 2 * value, abs(value) or 1.0)
