"""Run a solution and its mistakes on a problem's cases, and keep only what they did."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import lru_cache, partial, wraps
from hashlib import sha256
from itertools import combinations
from typing import Any

import numpy as np

from course_lib.checking.cases import Case, make
from course_lib.checking.judge import FORM, UNTOUCHED, behave_alike, outcomes
from course_lib.checking.observe import Answer, beside_a_raise, observe
from course_lib.checking.plain import dumps, loads
from course_lib.checking.recordings import Recording
from course_lib.classroom.authoring import Edit, Mistake, Problem
from course_lib.engine.stepping import Stepper
from course_lib.errors import CourseError, explain
from course_tools.authoring.sources import Source, Task, blanked, public_code, text_of
from course_tools.running.statements import Program

ASCENT = Mistake("ascent", "That happens when a sign is flipped, so that the rule climbs.")
FORGETFUL = Mistake(
    "state-not-kept",
    "That happens when the new state is not returned, the old one is returned in its place, or "
    "the step does not use it.",
)


def edited(task: Task, *edits: Edit) -> str:
    source = task.source
    for old, new in (change for edit in edits for change in edit.items()):
        if (count := source.count(old)) != 1:
            raise CourseError(f"{task.name}: an edit needs {old!r} once, and it is there {count}×.")
        source = source.replace(old, new)
    return source


def planted_edits(problem: Problem) -> list[Edit]:
    by_id = {mistake.id: mistake for mistake in problem.mistakes}
    if missing := set(problem.planted) - by_id.keys():
        raise CourseError(
            f"{problem.name} plants {missing.pop()}, which is not among its mistakes."
        )
    return [by_id[id].edits[0] for id in problem.planted]


def define(source: Source, task: Task, code: str) -> Answer:
    """The function that `code` defines, after what it needs from the cells before its own."""
    earlier = source.notebook["cells"][: task.cell]
    program = _program(tuple(text_of(cell) for cell in earlier if cell["cell_type"] == "code"))
    namespace: dict[str, Any] = {"__name__": "solution"}
    for index in program.needs(code):
        with suppress(NameError):  # of a demonstration, whose value a later cell may replace
            statement = ast.Module([program.statements[index].node], [])
            exec(compile(statement, "<solution>", "exec"), namespace)
    exec(compile(code, "<solution>", "exec"), namespace)
    return namespace[task.name]


@lru_cache(64)
def _program(cells: tuple[str, ...]) -> Program:
    return Program([("code", text) for text in cells], {})


def fresh_seed(source: Source) -> int:
    """The grader's seed: the same on every run, and unknown to anyone without the hidden side."""
    return int(sha256(source.hidden_side.encode()).hexdigest()[:15], 16)


def record(source: Source, task: Task, seed: int = 0, mistakes: bool = True) -> Recording:
    """Seed 0 is what students get, and there the cases must tell every mistake apart."""
    with blaming(task):
        return _record(source, task, seed, mistakes)


@contextmanager
def blaming(task: Task) -> Iterator[None]:
    """Report an error in the author's own cases, edits or judge under the problem's name."""
    try:
        yield
    except CourseError:
        raise
    except Exception as error:
        raise CourseError(f"{task.name}: {explain(error)}") from error


def _record(source: Source, task: Task, seed: int, mistakes: bool) -> Recording:
    problem = task.problem
    assert problem is not None
    cases = loads(dumps(problem.cases(np.random.default_rng([seed, *task.name.encode()]))))
    twins = _add_twins(problem, cases)
    function = _function(task.source, task.name)
    _refuse_swapped_arguments(function, cases)
    recording = Recording(
        name=task.name,
        title=task.title,
        points=task.points,
        signature=f"{task.name}({ast.unparse(function.args)})",
        lecture=source.path.stem,
        section=problem.section,
        cases=cases,
        twins=twins,
        tolerance=problem.tolerance,
        keeps=list(problem.keeps),
        may_call=list(problem.may_call),
        given=beside_a_raise(_function(blanked(task.source), task.name) or function),
        code=public_code(source.hidden_side, problem),
    )
    solution = define(source, task, task.source)
    seen = outcomes(recording, partial(observe, solution))
    if faulty := next((s for s in seen if s["fault"] or s.get("altered")), None):
        why = faulty.get("text") or faulty["result"] or faulty["fault"] or "it alters its input"
        raise CourseError(f"{task.name}: the solution fails one of its own cases: {why}")
    recording.expected = _essentials(seen)
    if mistakes:
        _record_mistakes(recording, _wrong_answers(source, task, solution, cases), strict=seed == 0)
    return recording


def _function(code: str, name: str) -> Any:
    return next((node for node in ast.parse(code).body if getattr(node, "name", "") == name), None)


def _refuse_swapped_arguments(function: ast.FunctionDef, cases: list[Case]) -> None:
    names = [argument.arg for argument in function.args.args]
    for given in (list(case["arguments"]) for case in cases if not case["steps"]):
        if set(given) <= set(names) and given != names[: len(given)]:
            raise CourseError(
                f"{function.name}: `call` passes its arguments by position, so list them in the "
                f"function's order: {', '.join(names)}."
            )


def _add_twins(problem: Problem, cases: list[Case]) -> dict[str, int]:
    """Append case 0 again for each option, with only that option changed."""
    twins, given = {}, cases[0]["arguments"]
    is_rule = cases[0]["steps"] and not problem.judge
    for name in (
        [n for n, v in given.items() if isinstance(v, float)] if is_rule else problem.options
    ):
        twins[name] = len(cases)
        cases.append(deepcopy(cases[0]))
        cases[-1]["arguments"][name] = round(0.7 * given[name], 12)
    return twins


def _essentials(seen: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{key: s[key] for key in ("result", "fault", "error") if key in s} for s in seen]


def _record_mistakes(
    recording: Recording, wrong: Iterator[tuple[Mistake, Answer, bool]], strict: bool
) -> None:
    for mistake, answer, authored in wrong:
        seen = _essentials(outcomes(recording, partial(observe, answer)))
        known = [dict(id="the right answer", outcomes=recording.expected), *recording.mistakes]
        twin = next((m["id"] for m in known if behave_alike(recording, seen, m["outcomes"])), None)
        if strict and authored and twin not in (None, mistake.id):
            raise CourseError(
                f"{recording.name}: its cases cannot tell {mistake.id} from {twin}. "
                "Add a case on which they differ, or give the two one id."
            )
        if strict and authored and all(s["fault"] == "error" or _fails_on(s, FORM) for s in seen):
            raise CourseError(f"{recording.name}: {mistake.id} only crashes. Check its edit.")
        if twin is None:
            about = {k: getattr(mistake, k) for k in ("id", "message", "section", "by_cases")}
            recording.mistakes.append(about | dict(outcomes=seen))


def _fails_on(seen: dict[str, Any], text: str) -> bool:
    return isinstance(seen["result"], str) and seen["result"] == text


def _wrong_answers(
    source: Source, task: Task, solution: Answer, cases: list[Case]
) -> Iterator[tuple[Mistake, Answer, bool]]:
    """(mistake, an answer that makes it, whether the author wrote it)."""
    problem = task.problem
    assert problem is not None
    for mistake in problem.mistakes:
        for edit in mistake.edits:
            try:
                answer = define(source, task, edited(task, edit))
            except SyntaxError as error:
                raise CourseError(
                    f"{task.name}: {mistake.id} is a SyntaxError after {edit}: {error.msg}."
                ) from None
            yield mistake, answer, True

    by_id = {mistake.id: mistake for mistake in problem.mistakes}
    bugs = list(zip(problem.planted, planted_edits(problem), strict=True))
    for count in range(len(bugs), 1, -1):
        for left in combinations(bugs, count):
            mistake = Mistake(UNTOUCHED, "") if count == len(bugs) else by_id[left[0][0]]
            yield mistake, define(source, task, edited(task, *(e for _, e in left))), False

    if cases[0]["steps"] and not problem.judge:
        yield ASCENT, _changed(solution, lambda w, out: out | dict(w=2 * w - out["w"])), False
        if "lr" in cases[0]["arguments"]:
            yield ASCENT, _with_negative_rate(solution), False
        options = {name: make(value) for name, value in cases[0]["arguments"].items()}
        f, w = options.pop("f"), options.pop("w")
        (stepper := Stepper(solution, options)).take(f, w, 0)
        for count in range(len(stepper.state), 0, -1):
            for lost in combinations(stepper.state, count):
                yield FORGETFUL, _changed(solution, partial(_without, lost)), False


def _changed(rule: Answer, change: Any) -> Answer:
    return wraps(rule)(lambda f, w, **options: change(w.copy(), rule(f, w, **options)))


def _with_negative_rate(rule: Answer) -> Answer:
    return wraps(rule)(lambda f, w, lr, **options: rule(f, w, lr=-lr, **options))


def _without(lost: tuple[str, ...], _: Any, returned: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in returned.items() if name not in lost}
