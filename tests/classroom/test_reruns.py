"""A run does only the work that it needs, and comes to what a run in a new folder would."""

import pytest

from course_lib.checking.plain import loads, same
from course_lib.checking.recordings import Recording
from course_tools.authoring import exams
from course_tools.authoring.sources import read_set
from course_tools.grading import comparing
from course_tools.grading.report import message_of
from course_tools.plain_text import dumps
from tests.classroom.making import SET, grade, own_course, page, replace, worked, write
from tests.classroom.marking import SLIP
from tests.likeness.classes import MODEL

WORDS = ["grey", "wise", "sleepy", "hungry", "young"]


@pytest.fixture
def calls(monkeypatch):
    """Notes the second argument of each call of a function, which is still made."""

    def watch(module, name):
        seen, function = [], getattr(module, name)

        def watched(*arguments, **named):
            seen.append(arguments[1])
            return function(*arguments, **named)

        monkeypatch.setattr(module, name, watched)
        return seen

    return watch


def test_only_a_failed_problem_s_mistakes_are_run_until_one_is_edited(tmp_path, monkeypatch, calls):
    hidden_side = own_course(tmp_path, monkeypatch).with_suffix(".py")
    files = {f"{name}.ipynb": worked(adam=SLIP) for name in ("kim", "lee")}
    source, out = write(tmp_path / "in", files), tmp_path / "out"
    tasks = calls(exams, "run_mistakes")
    first = grade(source, out)
    report = (out / "report.html").read_text("utf-8")
    assert "overwrites-moments" in report
    assert grade(source, out) == first and (out / "report.html").read_text("utf-8") == report
    assert [task.name for task in tasks] == ["adam"]

    adam = next(task.problem for task in SET.tasks if task.name == "adam")
    slip = next(mistake for mistake in adam.mistakes if mistake.id == "overwrites-moments")
    words = slip.message.partition("`")[0]
    assert len(words) > 10 and words in page(out, "kim")
    with hidden_side.open("a", encoding="utf-8") as file:  # only its edit changes
        file.write(
            "\nfor slip in (slip for problem in PROBLEMS for slip in problem.mistakes):\n"
            "    if slip.id == 'overwrites-moments':\n"
            "        slip.edits = [{'f.grad(w)': '7 + f.grad(w)'}]\n"
        )
    grade(source, out)
    assert words not in page(out, "kim")


def test_mistakes_that_are_run_late_and_out_of_order_are_those_that_were_built():
    exam = exams.ExamOnDemand(SET)
    for recording in exam.recordings[1::-1]:
        built = Recording.read(SET.course.checks / SET.name / f"{recording.name}.json")
        assert same(*(loads(dumps(r.mistakes)) for r in (exam.whole(recording), built)), 1e-6)


def test_likeness_is_kept_until_the_work_or_the_set_changes(tmp_path, monkeypatch, calls):
    notebook = own_course(tmp_path, monkeypatch)
    essay = " ".join(f"The {a} owl saw one {b} cat sleep." for a in WORDS for b in WORDS)
    team = "Ann Lee & Bo Kim", ""
    files = dict(
        ann=worked(identity=team), bo=worked(identity=team), cy=worked(essay=MODEL),
        di=worked(essay=essay), ed=worked(essay=essay),
    )  # fmt: skip
    source = write(tmp_path / "in", {f"{name}.ipynb": file for name, file in files.items()})
    out, compared = tmp_path / "out", calls(comparing, "likeness_in")

    def found():
        grade(source, out)
        return (out / "likeness.html").read_text("utf-8"), (out / "grades.csv").read_text("utf-8")

    first = found()
    assert all(part in first[0] for part in ("group-1", "solutions-1", "Taken as teams"))
    assert found() == first and len(compared) == 1
    (out / "likeness.json").write_text('{"cut off')
    assert found() == first and len(compared) == 2
    write(source, {"ed.ipynb": worked(essay="My own.")})
    assert "group-1" not in found()[0]
    replace(notebook, "**Why.**", "**Why.** Because.")  # which changes no result
    found()
    assert len(compared) == 4


def test_the_one_other_rule_that_can_be_told_apart_is_named():
    exam = exams.ExamOnDemand(read_set(SET.course, "05_momentum"))
    nesterov = next(recording for recording in exam.recordings if recording.name == "nesterov")
    built = Recording.read(SET.course.checks / exam.name / "nesterov.json")
    (message,) = (mistake.message for mistake in built.mistakes if mistake.id == "another-rule")
    assert message_of(exam, nesterov, "another-rule") == message
