"""The rest of what a user waits for, at the usual size and at ten times that or more."""

import io
import json
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from course_lib import (
    Objective,
    Rosenbrock,
    adam,
    check,
    explore,
    gd,
    momentum,
    numerical_gradient,
    run,
    sweep,
)
from course_lib.display import figure, landscape, loss_curves
from tests.benchmarks.table import COURSE, Row, measured, timed
from tests.exercises.sets import TASKS, answer

LINES = [
    "--help",
    "copy …/c",
    "check solutions/06_adaptive.ipynb",
    "check solutions",
    "build",
    "release 06 --out …/r",
    "release 12 --out …/r --format colab",
    "release …/of4.toml --out …/r",
    "release …/of40.toml --out …/r",
]


def commands(top):
    seconds, peaks = measured(sys.executable, "-c", "import course_lib")
    yield Row("`import course_lib`", seconds, note=f"{peaks[0]} MB")
    sources = {task.name: source.name for source, task in TASKS.values()}
    names = [f"{source}/{name}" for name, source in sources.items()]
    for count in (4, 40):
        Path(top, f"of{count}.toml").write_text(f"problems = {json.dumps(names[:count])}")
    for line in LINES:
        seconds, peaks = measured(*COURSE, *(word.replace("…", top) for word in line.split()))
        yield Row(f"`course {line}`", seconds, note=f"{max(peaks)} MB")


def checks():
    with redirect_stdout(io.StringIO()):
        answers = {name: answer(name) for name in TASKS}
        times = sorted((timed(lambda n=n: check(n, answers[n]), 1)[0], n) for n in TASKS)
    yield Row("`check`, the median problem", times[len(times) // 2][0], note=f"of {len(times)}")
    for seconds, name in times[-2:]:
        yield Row(f"`check`, `{name}`", seconds, note="among the two slowest")


def own_code():
    own = Objective(lambda w: (1 - w[0]) ** 2 + 10 * (w[1] - w[0] ** 2) ** 2)
    for d in (1000, 10_000):
        seconds, _ = timed(lambda d=d: numerical_gradient(lambda w: w @ w, np.ones(d)))
        yield Row(f"`numerical_gradient`, {d:,} weights", seconds)
    for steps in (1000, 100_000):
        result = run(adam, Rosenbrock(), [-1.2, 1], steps)
        seconds, _ = timed(
            lambda r=result: figure(landscape(Rosenbrock(), r), loss_curves(r)).png(), 3
        )
        yield Row(f"a figure of a run of {steps:,} steps", seconds)
    for side in (8, 25):
        grid = dict(lr=np.geomspace(1e-4, 1e-2, side), rho=np.linspace(0, 0.9, side))
        seconds, _ = timed(lambda grid=grid: sweep(momentum, own, [-1, 1], 200, grid), 1)
        yield Row(
            f"`sweep` of one's own function, {side} × {side}", seconds, note="no gradient given"
        )
    unknown = type("Subclass", (Objective,), {})(own.given_value)
    seconds, _ = timed(lambda: sweep(momentum, unknown, [-1, 1], 200, grid), 1)
    yield Row("the same, of a function not known to be pure", seconds, note="one run at a time")
    for steps in (200, 2000):
        lab = explore([gd, momentum, adam], own, [-1, 1], steps, lr=1e-3)
        seconds, _ = timed(lambda lab=lab: lab.set(lr=2e-3))
        yield Row(
            f"a move in `explore` on it, {steps:,} steps", seconds, note="three rules; kernel only"
        )


def rows():
    with tempfile.TemporaryDirectory() as top:
        yield from commands(top)
    for part in (checks, own_code):
        yield from part()
