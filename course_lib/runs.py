"""The one training loop."""

from typing import Any

from course_lib.engine.evaluating import Evaluator
from course_lib.engine.recording import History, Result, with_progress
from course_lib.engine.stepping import Rule, Stepper, starting_point, whole_number
from course_lib.objectives import as_objective

OPTIONS = ("seed", "tol", "batch_size", "sampling", "every", "record_state")


def run(
    rule: Rule,
    f: Any,
    w0: Any,
    steps: int,
    *,
    seed: int = 0,
    tol: float | None = None,
    batch_size: int | None = None,
    sampling: str = "reshuffle",
    every: int = 1,
    record_state: bool = False,
    **hyperparameters: Any,
) -> Result:
    """Apply `rule` to the objective f, `steps` times, starting from w0.

    Any hyperparameter may be a function of the step, which counts from 0. `seed` fixes the
    minibatches and a random rule's `rng`. The run stops early once the gradient's norm is at
    most `tol`. The path keeps one iterate in `every`, and always the last.
    """
    stepper = Stepper(rule, hyperparameters, seed, OPTIONS)  # holds the rule's state
    f = as_objective(f)
    w = starting_point(f, w0)
    steps = whole_number("steps", steps, least=0)
    evaluator = Evaluator(f, stepper, steps, tol, batch_size, sampling, seed)
    history = History(stepper, evaluator, w, every, record_state)

    with history.overflow_as_divergence():
        for t in with_progress(range(steps + 1), stepper.name):
            batch = evaluator.next_batch()  # all of f, if there is no batch_size
            loss = evaluator.loss(w)
            history.record(w, loss)
            if history.status == "diverged":
                break
            if tol is not None and evaluator.is_stationary(w, t):
                history.status = "converged"
                break
            if t < steps:  # the last time round only records where we ended
                w = stepper.take(batch, w, t)

    return history.result()
