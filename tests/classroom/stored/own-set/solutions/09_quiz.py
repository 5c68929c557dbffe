from course_lib.classroom.authoring import Mistake, Problem, call, rule_cases


def shorten_cases(rng):
    return [call("a long vector", g=9 * rng.normal(size=3), limit=0.5)]


PROBLEMS = [
    Problem("shorten", "Clipping", shorten_cases),
    Problem("gd", "Steps", rule_cases(2, lr=(0.1, 0.3)), [Mistake("whole", "Halve.", {"/ 2": ""})]),
]
