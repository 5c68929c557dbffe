"""Run a solution and its mistakes on a problem's cases, and keep only what they did."""

import ast
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import partial, wraps
from hashlib import sha256
from itertools import combinations
from typing import Any

import numpy as np

from course_lib import rules
from course_lib.checking.cases import Case, make
from course_lib.checking.copies import Program
from course_lib.checking.judge import (
    ANOTHER_RULE,
    FORGOTTEN,
    FORM,
    UNTOUCHED,
    agree,
    behave_alike,
    outcomes,
    spoils_input,
)
from course_lib.checking.observe import Answer, Fault, Observation, beside_a_raise, observe
from course_lib.checking.plain import loads
from course_lib.checking.recordings import Diagnosis, Recording
from course_lib.checking.traces import trace
from course_lib.classroom.authoring import Edit, Mistake, Problem
from course_lib.engine.stepping import Stepper
from course_lib.errors import CourseError, explain
from course_tools.authoring.sources import Source, Task, blanked, public_code
from course_tools.plain_text import dumps

LIBRARY_RULES = ("gd", "momentum", "nesterov", "adagrad", "rmsprop", "adam", "adamw")
ASCENT = Mistake("ascent", "That happens when a sign is flipped, so that the rule climbs.")
FORGETFUL = Mistake(
    FORGOTTEN,
    "It acts as if it forgot its state between steps. Is all of the new state returned, and not "
    "the old?",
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
    if shared := [id for id in problem.planted if by_id[id].share]:
        raise CourseError(
            f"{problem.name} plants {shared[0]}, so a share for it would be earned with no work."
        )
    return [by_id[id].edits[0] for id in problem.planted]


def fresh_seed(task: Task) -> int:
    """The grader's seed: unknown to anyone without the solution, and untouched by any wording."""
    return int(sha256(task.secret.encode()).hexdigest()[:15], 16)


def record(source: Source, task: Task, seed: int = 0) -> Recording:
    """The cases and what the solution does on them. Seed 0 is what students get."""
    with blaming(task):
        return _record(source, task, seed)


def with_mistakes_named(source: Source, task: Task) -> Recording:
    """Each mistake's id, message and share. To run them is most of the cost of a recording."""
    recording = record(source, task)
    with blaming(task):
        wrong = _wrong_answers(source, task, recording.cases)
        recording.mistakes = [_diagnosis(recording, mistake, []) for mistake, _, _ in wrong]
    return recording


def run_mistakes(source: Source, task: Task, recording: Recording, strict: bool) -> Recording:
    """A copy such as `check` uses. If `strict`, the cases must tell every mistake apart."""
    recording = replace(recording, mistakes=[])
    with blaming(task):
        _record_mistakes(recording, _wrong_answers(source, task, recording.cases), strict)
        recording.digests = _digests(source.define(task, task.source), recording)
    return recording


def _digests(solution: Answer, recording: Recording) -> list[Any]:
    """What the solution computes on its way. Where facts are judged, any way is right."""
    if recording.own("judge") or recording.own("oracle"):
        return []
    try:
        program = Program(solution)
    except ValueError:  # it uses a class or a package, as no answer that is searched does
        return []
    traces = [trace(program, program.lines, case, parts=True) for case in recording.cases]
    return [np.array([value.digest for value in values]) for values in traces]


@contextmanager
def blaming(task: Task) -> Iterator[None]:
    """Report an error in the author's own cases, edits or judge under the problem's name."""
    try:
        yield
    except CourseError:
        raise
    except Exception as error:
        raise CourseError(f"{task.name}: {explain(error)}") from error


def _record(source: Source, task: Task, seed: int) -> Recording:
    problem = task.problem
    assert problem is not None
    drawn = problem.cases(np.random.default_rng([seed, *task.name.encode()]))
    cases = [Case(**case) for case in loads(dumps(drawn))]  # as they will be read back
    twins = _add_twins(problem, cases)
    function = _function(task.source, task.name)
    _refuse_swapped_arguments(function, cases)
    home = source.home(task)
    recording = Recording(
        set_name=source.name,
        name=task.name,
        title=task.title,
        points=task.points,
        signature=f"{task.name}({ast.unparse(function.args)})",
        lecture=home.name if home.lecture else "",
        section=problem.section,
        cases=cases,
        twins=twins,
        tolerance=problem.tolerance,
        keeps=list(problem.keeps),
        may_call=list(problem.may_call),
        given=beside_a_raise(_function(blanked(task.source), task.name) or function),
        code=public_code(home.hidden_side, problem),
    )
    seen = outcomes(recording, partial(observe, source.define(task, task.source)))
    for outcome in seen:
        if outcome.fault or spoils_input(recording, outcome):
            why = (outcome.text or outcome.fault) if outcome.fault else "it alters its input"
            if outcome.fault == Fault.FACT:
                why = outcome.text or outcome.result
            raise CourseError(f"{task.name}: the solution fails one of its own cases: {why}")
    recording.expected = [replace(_compared(each), states=each.states) for each in seen]
    return recording


def _function(code: str, name: str) -> Any:
    return next((node for node in ast.parse(code).body if getattr(node, "name", "") == name), None)


def _refuse_swapped_arguments(function: ast.FunctionDef, cases: list[Case]) -> None:
    names = [argument.arg for argument in function.args.args]
    for given in (list(case.arguments) for case in cases if not case.steps):
        if set(given) <= set(names) and given != names[: len(given)]:
            raise CourseError(
                f"{function.name}: `call` passes its arguments by position, so list them in the "
                f"function's order: {', '.join(names)}."
            )


def _add_twins(problem: Problem, cases: list[Case]) -> dict[str, int]:
    """Append case 0 again for each option, with only that option changed."""
    twins, given = {}, cases[0].arguments
    is_rule = cases[0].steps and not problem.judge
    hyperparameters = [name for name, value in given.items() if isinstance(value, float)]
    for name in hyperparameters if is_rule else problem.options:
        twins[name] = len(cases)
        cases.append(deepcopy(cases[0]))
        cases[-1].arguments[name] = round(0.7 * given[name], 12)
    return twins


def _record_mistakes(
    recording: Recording, wrong: Iterator[tuple[Mistake, Answer, bool]], strict: bool
) -> None:
    right = Diagnosis("the right answer", "", outcomes=recording.expected)
    for mistake, answer, authored in wrong:
        seen = [_compared(outcome) for outcome in outcomes(recording, partial(observe, answer))]
        known = [right, *recording.mistakes]
        alike = next((m.id for m in known if behave_alike(recording, seen, m.outcomes)), None)
        if strict and authored and alike not in (None, mistake.id):
            raise CourseError(
                f"{recording.name}: its cases cannot tell {mistake.id} from {alike}. "
                "Add a case on which they differ, or give the two one id."
            )
        if strict and authored and all(map(_is_crash, seen)):
            raise CourseError(f"{recording.name}: {mistake.id} only crashes. Check its edit.")
        for earlier in recording.mistakes if mistake.id == ANOTHER_RULE else ():
            earlier.is_another_rule |= agree(recording, seen[0], earlier.outcomes[0])
        if alike is None:
            recording.mistakes.append(_diagnosis(recording, mistake, seen))


def _diagnosis(recording: Recording, mistake: Mistake, seen: list[Observation]) -> Diagnosis:
    if not isinstance(mistake.share, int | float) or not 0 <= mistake.share <= 1:
        raise CourseError(f"{recording.name}: the share of {mistake.id} must be from 0 to 1.")
    about = mistake.id, mistake.message, mistake.section, mistake.by_cases
    return Diagnosis(*about, seen, share=mistake.share)


def _compared(seen: Observation) -> Observation:
    return Observation(seen.result, seen.fault, seen.error, remembers=seen.remembers)


def as_stored(recording: Recording) -> dict[str, Any]:
    """What `Recording.from_data` reads."""

    def brief(observations: list[Observation]) -> list[dict[str, Any]]:
        return [
            {name: value for name, value in vars(seen).items() if not _is_unset(value)}
            for seen in observations
        ]

    mistakes = [vars(m) | dict(outcomes=brief(m.outcomes)) for m in recording.mistakes]
    for mistake in (mistake for mistake in mistakes if not mistake["share"]):
        del mistake["share"]
    return vars(recording) | dict(expected=brief(recording.expected), mistakes=mistakes)


def _is_unset(value: Any) -> bool:
    return value is None or (type(value) in (str, Fault, list, int) and not value)


def _is_crash(seen: Observation) -> bool:
    return seen.fault == Fault.ERROR or (seen.fault == Fault.FACT and seen.result == FORM)


def _wrong_answers(
    source: Source, task: Task, cases: list[Case]
) -> Iterator[tuple[Mistake, Answer, bool]]:
    """(mistake, an answer that makes it, whether the author wrote it)."""
    problem = task.problem
    assert problem is not None
    for mistake in problem.mistakes:
        for edit in mistake.edits:
            try:
                answer = source.define(task, edited(task, edit))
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
            yield mistake, source.define(task, edited(task, *(e for _, e in left))), False

    if cases[0].steps and not problem.judge:
        solution = source.define(task, task.source)
        yield ASCENT, _changed(solution, lambda w, out: out | dict(w=2 * w - out["w"])), False
        if "lr" in cases[0].arguments:
            yield ASCENT, _with_negative_rate(solution), False
        options = {name: make(value) for name, value in cases[0].arguments.items()}
        f, w = options.pop("f"), options.pop("w")
        (stepper := Stepper(solution, options)).take(f, w, 0)
        for count in range(len(stepper.state), 0, -1):
            for lost in combinations(stepper.state, count):
                yield FORGETFUL, _changed(solution, partial(_without, lost)), False
        yield from _other_rules(source, task, set(options))


def _other_rules(
    source: Source, task: Task, options: set[str]
) -> Iterator[tuple[Mistake, Answer, bool]]:
    """The set's other rules and the library's, each given those of the options that it takes."""
    library = {name: getattr(rules, name) for name in LIBRARY_RULES}
    own = {other.name: source.define(other, other.source) for other in source.problems}
    for name, rule in (library | own).items():
        parameters = inspect.signature(rule).parameters
        settings = {name for name, p in parameters.items() if p.kind == p.KEYWORD_ONLY}
        if name != task.name and list(parameters)[:2] == ["f", "w"] and settings <= options:
            message = f"Its steps are exactly those of `{name}`, another rule of the course."
            yield Mistake(ANOTHER_RULE, message), _given(settings, options, rule), False


def _given(settings: set[str], options: set[str], rule: Answer) -> Answer:
    unused = options - settings
    return lambda f, w, **given: rule(f, w, **{k: v for k, v in given.items() if k not in unused})


def _changed(rule: Answer, change: Any) -> Answer:
    return wraps(rule)(lambda f, w, **options: change(w.copy(), rule(f, w, **options)))


def _with_negative_rate(rule: Answer) -> Answer:
    return wraps(rule)(lambda f, w, lr, **options: rule(f, w, lr=-lr, **options))


def _without(lost: tuple[str, ...], _: Any, returned: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in returned.items() if name not in lost}
