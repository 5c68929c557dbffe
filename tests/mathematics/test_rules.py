import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import course_lib
from course_lib import MLP, Objective, Quadratic, Rosenbrock, muon, run, schedules
from course_lib.rules import orthogonalize

TORCH = json.loads(Path(__file__).with_name("torch_paths.json").read_text())


@pytest.mark.parametrize("name", TORCH["rules"])
def test_follows_torch(name):
    settings, path = TORCH["rules"][name].values()
    result = run(
        getattr(course_lib, name), Rosenbrock(), path[0], 100, record_state=True, **settings
    )
    ours = result.path
    if name == "nesterov":  # torch stores the look-ahead point
        ours = ours + settings["rho"] * np.array([s.get("v", [0, 0]) for s in result.states])
    assert np.abs(ours - path).max() < 1e-10


@pytest.mark.parametrize("record", TORCH["muon"], ids=["wide", "tall"])
def test_muon_follows_torch_as_closely_as_bfloat16_allows(record):
    target, path = np.array(record["target"]), np.array(record["path"])
    f = Objective(lambda W: np.sum((W - target) ** 2) / 2, lambda W: W - target)
    ours = run(muon, f, path[0], 10, lr=0.05, rho=0.8, weight_decay=0.3).path
    error = np.linalg.norm(ours - path) / np.linalg.norm(path - path[0])
    print(error)
    assert error < 0.02


def test_muon_treats_a_layer_as_torch_lays_it_out():
    rng = np.random.default_rng(0)
    f = MLP(rng.normal(size=(30, 3)), np.arange(30) % 4, hidden=8)
    w = f.initial().astype(float)
    step = f.unpack(w - run(muon, f, w, 1, lr=1.0, weight_decay=0.0).w)[0]
    assert np.allclose(step, (8 / 3) ** 0.5 * orthogonalize(f.unpack(f.grad(w))[0]))


@pytest.mark.parametrize("rule", [course_lib.random_search, course_lib.local_search])
@given(st.integers(0, 1000))
def test_searches_never_go_up_and_repeat_with_their_seed(rule, seed):
    first, second = (run(rule, Quadratic(), [-4, 1], 40, seed=seed) for _ in range(2))
    assert np.all(np.diff(first.losses) <= 0) and first.losses[-1] < first.losses[0]
    assert np.array_equal(first.path, second.path)


@pytest.mark.parametrize(
    ("schedule", "values"),
    [
        (schedules.step_decay(1, 5), [1, 0.1, 0.01]),
        (schedules.exponential(1, 0.01, 10), [1, 0.1, 0.01]),
        (schedules.inverse_time(1, 5), [1, 1 / 2, 1 / 3]),
        (schedules.linear(1, 10, 0.2), [1, 0.6, 0.2]),
        (schedules.cosine(1, 10), [1, 0.5, 0]),
        (schedules.warm_up(schedules.linear(1, 10), 5), [0.2, 1, 0.5]),
    ],
)
def test_schedules(schedule, values):
    assert [schedule(t) for t in (0, 5, 10)] == pytest.approx(values)
