"""The hidden side of set 01: cases and mistakes."""

import numpy as np

from course_lib.classroom.authoring import Mistake, Problem, call, generator, oracle, steps


def bowl(centre, curvatures):
    return lambda w: float(np.sum(curvatures * (np.asarray(w) - centre) ** 2))


def new_points(f, start):
    """The points at which the loss was asked for, in order and without repeats."""
    asked = dict.fromkeys(tuple(np.asarray(w, float)) for w, *_ in f.calls)
    return np.array([w for w in asked if w != tuple(start)])


def span(values):
    return f"They run from {values.min():.3g} to {values.max():.3g}."


def box_cases(rng):
    low = round(rng.uniform(2, 4), 1)
    f = oracle(400, centre=low + rng.uniform(2, 3, 3), curvatures=1.0)
    options = dict(rng=generator(rng.integers(2**31)), low=low, high=low + 5)
    return [steps("80 steps in a box", 80, f, np.full(3, low + 0.2), **options)]


def judge_random_search(path, f, w, rng, low, high):
    tried, loss = new_points(f, w), f.function
    losses = [loss(point) for point in (w, *path)]
    yield "the guesses are drawn from `rng`", rng
    yield "the loss of each guess is measured, with `f(guess)`", len(tried) > 0
    yield "each step tries one new point", tried.shape == path.shape
    inside = low <= tried.min() and tried.max() <= high
    yield "every guess lies between `low` and `high`", inside, span(tried)
    yield "each coordinate has a draw of its own", np.all(np.ptp(tried, axis=1) > 0)
    yield "the guesses spread over the whole box", np.ptp(tried, axis=0).min() > 0.65 * (high - low)
    yield "some guesses are turned down", np.any(np.diff(losses) == 0)
    yield "the loss never rises", np.all(np.diff(losses) <= 0)
    best = np.minimum.accumulate([losses[0], *map(loss, tried)])
    yield "every better guess is kept", np.allclose(losses, best)


def grid_cases(rng):
    k, d = int(rng.integers(30, 90)), int(rng.integers(4, 7))
    short = [n for n in range(5, 200) if (n**3) ** (1 / 3) < n]
    return [
        call("a budget just above a power", budget=k**2 + 3, d=2),
        call("a budget just below a power", budget=k**d - 1, d=d),
        call("a budget that is an exact power", budget=int(rng.choice(short)) ** 3, d=3),
        call("too many axes for even two values", budget=k, d=12),
        call("one axis", budget=k, d=1),
    ]


def draws_cases(rng):
    def case(about, n, p):
        return call(about, p=p, confidence=round(1 - (1 - p) ** n, 5))

    return [
        case("a small region", int(rng.integers(100, 200)) + 0.2, 0.01),
        case("a large region", int(rng.integers(6, 12)) + 0.8, 0.4),
        case("a region that one draw will hit", 0.5, round(rng.uniform(0.8, 0.9), 2)),
    ]


def scale_cases(rng):
    return [
        call(about, low=low, high=high, n=5000, rng=generator(rng.integers(2**31)))
        for about, low, high in [("small values", 1e-5, 0.3), ("large values", 20.0, 7e4)]
    ]


def judge_log_uniform(draws, low, high, n, rng):
    draws = np.asarray(draws, float)
    yield "the draws come from `rng`", rng
    yield "there are `n` draws in a flat array", draws.shape == (n,)
    yield "every draw is positive", draws.min() > 0
    inside = low <= draws.min() and draws.max() <= high
    yield "every draw lies between `low` and `high`", inside, span(draws)
    yield "the draws all differ", len(set(draws)) > 0.99 * n
    shares = np.sort(np.log(draws / low) / np.log(high / low))
    gap = np.abs(shares - np.linspace(0, 1, n)).max()
    yield (
        "their logarithms are spread evenly",
        gap < 0.05,
        f"Their median is {np.median(draws):.3g}.",
    )
    yield "the draws are independent, and not a grid", gap > 0.002


def radius_cases(rng):
    """Long enough to tell directions that favour the corners from even ones, beyond all luck."""
    f = oracle(2400, centre=rng.uniform(4, 6, 6), curvatures=np.geomspace(1, 30, 6))
    factors = dict(grow=round(rng.uniform(1.3, 1.4), 2), shrink=round(rng.uniform(0.85, 0.88), 2))
    start, draws = np.full(6, -2.0), generator(rng.integers(2**31))
    return [steps("400 steps", 400, f, start, rng=draws, **factors)]


def steps_until_stuck(tried, before):
    """How many steps came before the radius shrank to nothing, or 0 if it never did."""
    if not 0 < len(tried) < len(before):
        return 0
    return int(np.argmax(np.linalg.norm(tried - before[: len(tried)], axis=1) < 1e-9))


def judge_adaptive_search(path, f, w, rng, grow, shrink):
    tried, loss, before = new_points(f, w), f.function, np.vstack([w, path[:-1]])
    yield "the directions are drawn from `rng`", rng
    stuck = steps_until_stuck(tried, before)
    if stuck:  # rounding then makes the tries repeat, so the slip shows only in the steps before
        tried, before, path = tried[:stuck], before[:stuck], path[:stuck]
    yield "each step tries one new point", tried.shape == path.shape
    radii = np.linalg.norm(tried - before, axis=1)
    yield "the first try is at distance 1", np.isclose(radii[0], 1), f"It is at {radii[0]:.6g}."
    better = np.array([loss(a) < loss(b) for a, b in zip(tried, before, strict=True)])
    kept = np.where(better[:, None], tried, before)
    yield "it moves when the try is better, and only then", np.allclose(path, kept)
    factors, won = radii[1:] / radii[:-1], better[:-1]
    yield "the radius changes from step to step", not np.allclose(factors, 1)
    for event, name, wanted, seen in [
        ("success", "grow", grow, factors[won]),
        ("failure", "shrink", shrink, factors[~won]),
    ]:
        note = f"The factors that it uses average {seen.mean():.3g}." if len(seen) else ""
        yield f"a {event} multiplies the radius by `{name}`", np.allclose(seen, wanted, 1e-3), note
    directions = (tried - before) / radii[:, None]
    yield "the directions point every way", np.abs(np.sign(directions).mean(axis=0)).max() < 0.4
    peaked = np.mean(directions**4) * len(w) * (len(w) + 2) / 3  # 1 on average, if they are even
    yield "all directions are equally likely", 0.9 < peaked < 1.15
    yield "the radius does not shrink to nothing", not stuck


def budget_cases(rng):
    """Always the same three searches, moved to a new place, so that luck plays no part."""
    way, cases = np.array([0.3, -0.5, 0.4, 0.2, -0.6, 0.3]), []
    for seed, distance in enumerate([1, 0.01, 300]):
        w0 = rng.integers(-50, 50, 6) / 4
        f = oracle(600, centre=w0 + distance * way, curvatures=np.geomspace(1, 4, 6))
        about = f"a minimum {distance} away"
        cases.append(call(about, f=f, w0=w0, budget=600, rng=generator(seed)))
    return cases


def judge_find_minimum(w, f, w0, budget, rng):
    loss = f.function
    yield "it returns a point in the shape of `w0`", np.shape(w) == w0.shape
    yield "it finds its point by calling `f`", len(f.calls) > len(w0)
    share = loss(w) / loss(w0)
    yield "the loss ends below where it began", share < 0.99, f"It is {share:.2g} of it."
    done, note = share <= 1e-6, f"The loss falls to {share:.2g} of its start."
    yield "few calls are wasted", done or len(new_points(f, w0)) > 0.7 * len(f.calls), note
    yield "the loss falls to a millionth", done, note


PROBLEMS = [
    Problem(
        "random_search",
        "Random search",
        box_cases,
        judge=judge_random_search,
        oracle=bowl,
        mistakes=[
            Mistake(
                "ignores-rng",
                "That happens with `np.random`, or with a generator of your own.",
                {"rng.uniform": "np.random.default_rng(0).uniform"},
            ),
            Mistake(
                "wrong-box",
                "Is the draw shifted by something other than `low`, or stretched by something "
                "other than the width of the box?",
                {"rng.uniform(": "w + rng.uniform("},
                {"(low, high,": "(-1, 1,"},
                {"rng.uniform(low, high,": "low + high * rng.random("},
            ),
            Mistake(
                "one-draw-for-all",
                "One number is being used for every coordinate. Give `size`.",
                {", size=w.shape)": ") * np.ones(w.shape)"},
            ),
            Mistake(
                "always-moves",
                "Is a guess kept without its loss being compared with that of `w`?",
                {"f(guess) < f(w)": "f(guess) < np.inf"},
                {"f(guess) < f(w)": "True"},
            ),
            Mistake(
                "ascent",
                "Is the comparison the wrong way round, or between the wrong two losses?",
                {"f(guess) < f(w)": "f(guess) > f(w)"},
            ),
        ],
    ),
    Problem(
        "grid_side",
        "Grid search",
        grid_cases,
        [
            Mistake(
                "root-cut-off",
                "A floating-point root can fall just short of a whole number, and `int` drops it.",
                {"round(": "int("},
            ),
            Mistake(
                "rounds-past-budget",
                "That grid costs more than the budget. Is a root rounded up, or is k to the power "
                "d not what is tested?",
                {"k = k - 1": "pass"},
            ),
            Mistake(
                "cost-is-a-product",
                "That treats the cost as k × d. It is k to the power d.",
                {"return k": "return budget // d"},
            ),
        ],
    ),
    Problem(
        "draws_needed",
        "Random search",
        draws_cases,
        [
            Mistake("rounds-down", "One draw fewer falls short. Round up.", {"ceil": "floor"}),
            Mistake("rounds-to-nearest", "Always round up.", {"ceil": "round"}),
            Mistake("not-whole", "Draws come in whole numbers.", {"int(np.ceil(n))": "n"}),
            Mistake(
                "miss-for-hit",
                "(1 − p)ⁿ is the chance that all draws miss, so compare it with 1 − confidence.",
                {"1 - confidence": "confidence"},
            ),
            Mistake(
                "chances-added",
                "The chances of the draws do not add up: n × p would pass 1.",
                {"np.log(1 - confidence) / np.log(1 - p)": "confidence / p"},
            ),
        ],
    ),
    Problem(
        "log_uniform",
        "Where random search wins",
        scale_cases,
        judge=judge_log_uniform,
        mistakes=[
            Mistake(
                "returns-logarithms",
                "Logarithms can be negative. Are they undone at the end?",
                {"np.exp(logs)": "logs"},
            ),
            Mistake(
                "bases-mixed",
                "That happens when the logarithm and its inverse have different bases, or when "
                "`low` and `high` are themselves taken as exponents.",
                {"np.exp(logs)": "10**logs"},
            ),
            Mistake(
                "uniform-values",
                "Are the values drawn uniformly, and not their logarithms? Are both ends of the "
                "range taken in the same base?",
                {"np.exp(logs)": "rng.uniform(low, high, n)"},
            ),
            Mistake(
                "grid-for-draws",
                "Evenly spaced values are a grid, in whatever order. Draw each on its own.",
                {"np.exp(logs)": "rng.permutation(np.geomspace(low, high, n))"},
            ),
            Mistake("one-draw", "Does `size` ask for `n` draws?", {", size=n": ""}),
        ],
    ),
    Problem(
        "adaptive_search",
        "Local search",
        radius_cases,
        judge=judge_adaptive_search,
        oracle=bowl,
        mistakes=[
            Mistake(
                "wrong-distance",
                "That happens when the direction is not divided by its length, the step is not "
                "added to `w`, or the radius is changed before the try.",
                {" / np.linalg.norm(u)": ""},
                {"w + radius": "radius"},
            ),
            Mistake(
                "positive-directions",
                "They lean to one side, as uniform draws from 0 to 1 do. Use Gaussian ones.",
                {"rng.normal": "rng.uniform"},
            ),
            Mistake(
                "uneven-directions",
                "They favour the corners of a cube, or its axes. Gaussian draws favour neither.",
                {"rng.normal(": "rng.uniform(-1, 1, "},
                {"rng.normal(": "rng.choice([-1, 1], "},
            ),
            Mistake(
                "state-not-kept",
                "That happens when the new radius is not returned.",
                {", radius=radius * grow": "", ", radius=radius * shrink": ""},
            ),
            Mistake(
                "wrong-growth",
                "Are `grow` and `shrink` swapped, or does a constant stand for one?",
                {"radius * grow": "shrink * radius", "radius * shrink": "grow * radius"},
            ),
            Mistake(
                "wrong-shrinking",
                "Does the branch that stays return the radius too, multiplied by `shrink`?",
                {", radius=radius * shrink": ""},
            ),
        ],
    ),
    Problem(
        "find_minimum",
        "Local search",
        budget_cases,
        judge=judge_find_minimum,
        oracle=bowl,
        mistakes=[
            Mistake(
                "over-budget",
                "Every call counts, also the one at the start and repeats at the current point.",
                {"budget - 1": "budget"},
                {"loss < best": "loss < f(w)"},
            ),
            Mistake(
                "stalls",
                "It improves too slowly. Is each try compared with the best loss so far? Does the "
                "step adapt both ways, with a success outweighing several failures?",
                {"radius * 1.5": "radius", "radius * 0.9": "radius"},
            ),
            Mistake(
                "repeats-calls",
                "Many calls ask again about a point that was already tried. Is its loss "
                "remembered? Has the step shrunk to nothing?",
                {"radius * 0.9": "radius * 0.5"},
                {"budget - 1": "budget // 3", "loss < best": "loss < f(w)"},
            ),
            Mistake(
                "no-progress",
                "Is a try kept when its loss is lower, and is the best point returned?",
                {"return w": "return w0"},
            ),
        ],
    ),
]
