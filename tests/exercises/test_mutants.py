"""Change each solution in every small mechanical way. The cases must notice, or it is harmless."""

import ast
import sys
from copy import deepcopy

import pytest

from course_lib.checking.judge import examine
from course_lib.checking.recordings import find
from tests.exercises.sets import TASKS, answer
from tests.sampling import sampled

SWAPS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.Pow: ast.Mult,
    ast.MatMult: ast.Mult,
}
COMPARISONS = {
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
}
# Any method that reaches the target is right, so a mutant that passes is a right answer.
OPEN_ENDED = ("find_minimum", "sgd_settings", "ravine_settings", "final_project")
OPEN_ENDED += ("rescue_network", "hundred_steps")
EXACT = [name for name in TASKS if name not in OPEN_ENDED]
SAMPLE = ("hinge_gradient", "standardize", "minibatches", "adam", "hessian_times")
SAMPLE += ("successive_halving", "softmax_backward", "project_simplex")

# Survivors, as "original → mutant", and why each is as right as the solution.
TIE = "differs only on an exact tie, where either choice is sound"
EQUIVALENT = {
    "random_search": {"f(guess) < f(w) → f(guess) <= f(w)": TIE},
    "adaptive_search": {
        "f(guess) < f(w) → f(guess) <= f(w)": TIE,
        "w + radius * u / np.linalg.norm(u) → w - radius * u / np.linalg.norm(u)": "u is symmetric",
    },
    "hinge_gradient": {"margins > 0 → margins >= 0": "the statement rules out kinks"},
    "logistic_gradient": {"slopes * y → slopes / y": "y is ±1"},
    "standardize": {"std < 1e-12 → std <= 1e-12": TIE},
    "clipped_gd": {"length > limit → length >= limit": "at the limit the factor is 1"},
    "restarted_momentum": {"np.sum(g * v) < 0 → np.sum(g * v) <= 0": TIE},
    "conjugate_gradients": {"np.linalg.norm(e) < 1e-12 → np.linalg.norm(e) <= 1e-12": TIE},
    "warm_stable_decay": {"steps - t < decay → steps - t <= decay": "the decay begins at peak"},
    "successive_halving": {"0 → -1": "the first of one survivor is the last"},
}


def variations(node):
    if isinstance(node, ast.BinOp):
        if type(node.op) in SWAPS:
            yield ast.BinOp(node.left, SWAPS[type(node.op)](), node.right)
        yield from (node.left, node.right)
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.Compare):
        for other in COMPARISONS.get(type(node.ops[0]), ()):
            yield ast.Compare(node.left, [other()], node.comparators)
    elif isinstance(node, ast.BoolOp):
        yield from node.values
    elif isinstance(node, ast.Constant) and type(node.value) in (int, float):
        yield from (ast.Constant(node.value + 1), ast.Constant(node.value - 1))
    elif isinstance(node, ast.Assign | ast.If):
        yield ast.Pass()


def mutants(code):
    tree = ast.parse(code)
    for node in (node for statement in tree.body[0].body for node in ast.walk(statement)):
        for other in variations(node):
            mutant = ast.unparse(deepcopy(tree, {id(node): other}))
            yield f"{ast.unparse(node).splitlines()[0]} → {ast.unparse(other)}", mutant


def test_there_are_many():
    assert sum(1 for name in EXACT for _ in mutants(TASKS[name][1].source)) > 1000


def bounded(function):
    """The function, stopped if a mutation has made its loop endless."""

    def call(*arguments, **options):
        budget = iter(range(50_000))

        def count(frame, *_):
            if frame.f_code.co_filename.startswith("<solution"):
                if next(budget, None) is None:
                    raise TimeoutError
                return count

        sys.settrace(count)
        return function(*arguments, **options)

    return call


@pytest.mark.parametrize("name", sampled(EXACT, SAMPLE))
def test_every_surviving_mutant_is_equivalent(name):
    recording, survivors = find(name), set()
    for change, code in mutants(TASKS[name][1].source):
        mutant = answer(name, code)
        if examine(recording, bounded(mutant) if "while" in code else mutant).passed:
            survivors.add(change)
    assert survivors == set(EQUIVALENT.get(name, ()))
