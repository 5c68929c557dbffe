"""The lab that races any rules on any function of two weights."""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from numbers import Real
from typing import Any

import numpy as np

from course_lib.display.charts import add_paths, distinct, landscape, loss_curves, view_of
from course_lib.display.live.controls import Choice, Control, LogSlider, Point, Slider, among
from course_lib.display.live.lab import Lab
from course_lib.display.live.state import Watcher, draw_state
from course_lib.display.panel import Panel
from course_lib.display.style import title_of
from course_lib.engine.stepping import Rule, Stepper, name_of, starting_point, whole_number
from course_lib.errors import explain
from course_lib.objectives import View, as_objective
from course_lib.runs import OPTIONS, run

MOST_STEPS = 20_000
DECAYS = [*np.arange(0, 0.9, 0.05), *np.arange(0.9, 0.99, 0.01), 0.99, 0.995, 0.999, 0.9999]


def explore(
    rules: Rule | Sequence[Rule],
    f: Any,
    w0: Any = None,
    steps: int = 200,
    *,
    view: View | None = None,
    now: int | None = None,
    show_state: bool = True,
    alt: str = "",
    **options: Any,
) -> Lab:
    """A live race, with a slider for each hyperparameter, and a start that can be dragged.

    An option is one value for every rule that takes it, or one each: lr={gd: 0.01, adam: 0.1}.
    f may be a dictionary of named objectives to choose from. `now` is the step shown first, and
    `show_state` whether the last rule's arrows and ellipses are drawn from the start.
    """
    listed = [rules] if callable(rules) else list(rules)
    if not listed or not all(callable(rule) and not hasattr(rule, "grad") for rule in listed):
        raise TypeError("The rules come first: explore([gd, momentum], f, w0).")
    if whole_number("steps", steps, 1) > MOST_STEPS:
        raise ValueError(f"A lab takes at most {MOST_STEPS:,} steps. Use `run` for more.")
    named = dict(zip(distinct([title_of(name_of(rule)) for rule in listed]), listed, strict=True))
    surfaces = {k: as_objective(g) for k, g in (f if isinstance(f, dict) else {"": f}).items()}
    starts = {name: _start(g, w0) for name, g in surfaces.items()}
    first = next(iter(surfaces))
    settings = _settings(named, options, surfaces[first], starts[first])

    controls = _sliders(settings)
    if len(surfaces) > 1:
        controls["surface"] = Choice("surface", list(surfaces))
    watched = [*reversed(named), "none"] if show_state else ["none", *named]
    controls["state"] = Choice("show state of", watched)
    handles = {name: f"start {name}".strip() for name in surfaces}
    controls |= {handles[name]: Point("start", start) for name, start in starts.items()}

    @cache
    def ground(name: str) -> Panel:
        g, start = surfaces[name], starts[name]
        return landscape(g, view=view or view_of(g, [start, *_destination(g, start)]))

    def draw(state: str, surface: str = first, **values: Any) -> list[Panel | str]:
        paths = ground(surface).copy(handle=handles[surface], now=now)
        results, errors, watcher = {}, [], None
        for label, rule in named.items():
            chosen = {
                name: values.get(f"{name} ({label})", values.get(name, value))
                for name, value in settings[label].items()
            }
            if label == state:
                watcher = Watcher(rule)
                rule = watcher.rule
            try:
                results[label] = run(rule, surfaces[surface], values[paths.handle], steps, **chosen)
            except Exception as error:
                errors.append(f"{label} stopped with {explain(error)}")
        add_paths(paths, results)
        if watcher and state in results:
            draw_state(paths, watcher.steps, results[state].path)
        return [paths, loss_curves(results, xlim=(0, steps), now=now), *errors]

    return Lab(draw, controls, alt or f"Paths and loss curves of {', '.join(named)}.")


def _start(f: Any, w0: Any) -> Any:
    w0 = getattr(f, "start", None) if w0 is None else w0
    if w0 is None or np.shape(w0) != (2,):
        raise ValueError("A lab needs a function of two weights, and a start such as [-1.2, 1].")
    return starting_point(f, w0)


def _destination(f: Any, start: Any) -> list[Any]:
    """For a function with no window of its own: a point downhill, so that the view holds both."""
    if getattr(f, "view", None):
        return []
    w, reach = start, 4 * max(1.0, np.abs(start).max())
    x, y = np.meshgrid(*[np.linspace(-reach, reach, 21)] * 2)
    with np.errstate(all="ignore"):
        values = [f(w + nudge) for nudge in np.c_[x.ravel(), y.ravel()]]
    lowest = np.nan_to_num(values, nan=np.inf).argmin()
    return [w + (x.flat[lowest], y.flat[lowest])]


def _settings(
    rules: dict[str, Rule], options: dict[str, Any], f: Any, start: Any
) -> dict[str, dict[str, Any]]:
    """For each rule, its hyperparameters: as given, or else its own numeric defaults."""
    settings, used = {}, set(OPTIONS)
    for label, rule in rules.items():
        state: Any = ()
        with suppress(Exception):  # the lab itself will show the error
            state = run(rule, f, start, 1, record_state=True).states[-1]
        parameters = list(inspect.signature(rule).parameters.values())[2:]
        starred = [p for p in parameters if p.kind == p.KEYWORD_ONLY]
        own = {
            p.name: p.default
            for p in starred or parameters
            if p.name not in state and isinstance(p.default, Real)
        }
        for name, value in options.items():
            if name in OPTIONS or any(
                p.name == name or p.kind == p.VAR_KEYWORD for p in parameters
            ):
                used.add(name)
                each = value if isinstance(value, dict) else {rule: value}
                for key in filter(each.__contains__, (name_of(rule), label, rule)):
                    own[name] = each[key]
        settings[label] = own
    known = {*rules, *rules.values(), *map(name_of, rules.values())}
    for name, value in options.items():
        if name not in used:
            Stepper(next(iter(rules.values())), {name: value}, others=OPTIONS)  # names the slip
        if isinstance(value, dict) and (strangers := value.keys() - known):
            raise TypeError(f"{name} is set for {strangers.pop()!r}, which is not in the race.")
    return settings


def _sliders(settings: dict[str, dict[str, Any]]) -> dict[str, Control]:
    """One slider a name, lr first. Where rules share a name, it leads a slider for each."""
    names = dict.fromkeys(name for own in settings.values() for name in own)
    controls: dict[str, Control] = {}
    for name in sorted(names, key=lambda name: name != "lr"):
        each = {k: own[name] for k, own in settings.items() if isinstance(own.get(name), Real)}
        if name in OPTIONS and name != "batch_size" or not each:
            continue
        controls[name] = lead = _slider(name, name, next(iter(each.values())))
        lead.folded = name == "eps" or sum(not c.folded for c in controls.values()) > 6
        if any(name in own and label not in each for label, own in settings.items()):
            raise TypeError(f"Give {name} as a number for every rule, or as a schedule for all.")
        for label, value in each.items() if len(each) > 1 else ():
            lead.leads.append(key := f"{name} ({label})")
            controls[key] = _slider(name, key, value)
            controls[key].folded = lead.folded or len(set(each.values())) == 1
        if len(set(each.values())) > 1 and lead.by_ratio:
            lead.label = f"{name}, all together"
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
