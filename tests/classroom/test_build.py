import json
import shutil

import pytest

from course_lib.locations import ROOT
from course_tools.cli import main
from tests.classroom.making import code, replace

NAME = "05_momentum"


@pytest.fixture
def course(tmp_path, monkeypatch):
    (tmp_path / "solutions").mkdir()
    for path in ROOT.glob(f"solutions/{NAME}.*"):
        shutil.copy(path, tmp_path / "solutions")
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("suffix", "old", "new", "words"),
    [
        (
            "py",
            '"+ lr * f.grad(w)"',
            '"+ 1 * f.grad(w)"',
            "cannot tell lr-twice from the right answer",
        ),
        (
            "py",
            '"+ (1 - rho) * f.grad(w)"',
            '"+ f.grad(w) * lr"',
            "averaged-momentum from lr-twice",
        ),
        ("py", '"+ lr * f.grad(w)"', '"+ typo"', "lr-twice only crashes"),
        ("py", '"+ lr * f.grad(w)"', '"+ ("', "SyntaxError"),
        ("py", '{"+ f.grad(w)"', '{"absent"', "an edit needs 'absent' once"),
        ("py", '"Damping"', '"Dampening"', "no heading 'Dampening'"),
        ("py", "rho=(0.6, 0.8)", "rho=0.6", "rho=(low, high)"),
        ("py", '{"+ f.grad(w)": "+ lr * f.grad(w)"}', '("a", "b")', "is a dictionary"),
        ("py", "        form_cases,", "        [],", "come from a function"),
        ("py", "v=rng.normal", "v=np.random.normal", "Draw only from `rng`"),
        ("py", 'may_call=["*"]', 'keeps=["typo"]', "arguments' names"),
        ("py", "source=source,\n            target=target", "target=0, source=0", "by position"),
        ("py", '"nesterov",', '"nesterow",', "It has one for nesterow"),
        ("ipynb", r"check(\"nesterov", r"check(\"nesterow", 'checked as "nesterow"'),
        (
            "ipynb",
            "valley = Q",
            r"v = rho * v + f.grad(w)  # mine\nw = w - lr * v\nreturn dict(w=w, v=v)\nvalley = Q",
            "repeats its solution",
        ),
        ("ipynb", "### END SOLUTION", "### END", "must pair up"),
        ("ipynb", "Momentum (3 points)", "Momentum", "under a heading"),
        ("ipynb", "def nesterov(", "def nesterow(", "no Problem for it"),
    ],
)
def test_a_faulty_source_is_named_and_nothing_is_written(course, capsys, suffix, old, new, words):
    replace(course / f"solutions/{NAME}.{suffix}", old, new)
    assert main(["build"]) == 1 and words in capsys.readouterr().err
    assert not (course / "exercises").exists()


@pytest.mark.parametrize("leaks", [False, True])
def test_a_rubric_must_be_inside_the_markers(course, capsys, leaks):
    end = ["<!-- END SOLUTION -->", "Rubric: a point for friction."][:: 1 if leaks else -1]
    answer = "\n\n".join(["**Your answer** (`why`)", "<!-- BEGIN SOLUTION -->", "Because.", *end])
    notebook = json.loads((path := course / f"solutions/{NAME}.ipynb").read_bytes())
    notebook["cells"] += [code("## Why? (2 points)", "markdown"), code(answer, "markdown")]
    path.write_text(json.dumps(notebook))
    assert main(["build"]) == main(["release", "05", "--out", "out"]) == leaks
    assert ("why: its rubric" in capsys.readouterr().err) == leaks


JUDGED = """
def reference(f, w, v, lr, rho):
    v = (rho * v) + f.grad(w)
    w = w - lr * v
    return dict(w=w, v=v)


def judge(result, **arguments):
    yield "It is as it should be.", bool(reference)


PROBLEMS[0].judge, PROBLEMS[0].mistakes = judge, []
"""


def test_a_judge_must_not_hold_a_solution(course, capsys):
    side = course / f"solutions/{NAME}.py"
    side.write_text(side.read_text("utf-8") + JUDGED, "utf-8")
    (course / "hw.toml").write_text('problems = ["momentum"]')
    for command in (["build"], *(["release", name, "--out", "out"] for name in ("05", "hw.toml"))):
        assert main(command) == 1 and "its judge or oracle repeats" in capsys.readouterr().err


@pytest.mark.parametrize("where", ["judge", "cell", "neither"])
def test_a_solution_in_two_parts_is_known_by_both(course, capsys, where):
    notebook = json.loads((path := course / f"solutions/{NAME}.ipynb").read_bytes())
    first, second = "v = rho * v + f.grad(w)", "return dict(w=w - lr * v, v=v)"
    whole = f"def parted(f, w, v=0.0, *, lr=0.1, rho=0.9):\n    {first}\n    lr = +lr\n    {second}"
    marked = whole
    for part in (first, second):
        marked = marked.replace(part, f"### BEGIN SOLUTION\n    {part}\n    ### END SOLUTION")
    notebook["cells"] += [code("## Parted (2 points)", "markdown"), code(marked)]
    copy = whole.replace("parted", "twin")
    notebook["cells"] += [code(copy if where == "cell" else copy.replace(first, "pass"))]
    path.write_text(json.dumps(notebook))
    with path.with_suffix(".py").open("a", encoding="utf-8") as side:
        side.write(f"{copy}\ndef judge(result, **_):\n    yield 'So.', bool(twin)\n")
        side.write("PROBLEMS.append(Problem('parted', 'Damping', PROBLEMS[0].cases, []))\n")
        side.write("PROBLEMS[-1].judge = judge" * (where == "judge"))
    assert main(["build"]) == (where != "neither")
    assert ("repeats" in capsys.readouterr().err) == (where != "neither")


def test_a_solution_may_use_what_earlier_cells_computed(course):
    path = course / f"solutions/{NAME}.ipynb"
    replace(path, "Quadratic(kappa=25)", r"Quadratic(kappa=25)\nONE = np.ones(1).sum()")
    replace(path, "(1 - rho) * v, lr", "(ONE - rho) * v, lr")
    assert main(["build"]) == 0


def test_an_edited_exercise_is_kept_but_a_run_one_is_rebuilt(course, capsys):
    assert main(["build"]) == 0
    exercise = course / f"exercises/{NAME}.ipynb"
    exercise.write_text(json.dumps(json.loads(exercise.read_bytes()) | dict(metadata={})))
    replace(course / f"solutions/{NAME}.ipynb", "first rule", "1st rule")
    assert main(["build"]) == 0 and "1st rule" in exercise.read_text(encoding="utf-8")

    replace(exercise, "raise NotImplementedError", "my_work = 1")
    assert main(["build"]) == 1 and "was edited" in capsys.readouterr().err
    assert "my_work" in exercise.read_text(encoding="utf-8")
