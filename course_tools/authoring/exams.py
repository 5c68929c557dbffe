"""The exam for a set: fresh cases from the same generators as the students' checks."""

from hashlib import sha256
from threading import Lock

from course_lib.checking.recordings import Recording
from course_tools.authoring.build import contents, exercise
from course_tools.authoring.recorder import fresh_seed, record, run_mistakes, with_mistakes_named
from course_tools.authoring.sources import HEADING, Source, Task
from course_tools.catalog.exam import Exam, Question


class ExamOnDemand(Exam):
    """Its recordings only name their mistakes. A problem's are run when an answer to it fails."""

    def __init__(self, source: Source):
        blank = exercise(source)
        listed = contents(source, blank)
        super().__init__(source.name, [], listed.problems, listed.demonstrations)
        self.own_title, self.origin = source.title, _origin(source)
        self.number = "" if source.title else source.course.own_number(source.name)
        lines = {line.strip() for cell in blank.cells for line in cell.source.splitlines()}
        self.given = sorted(lines - {""})
        self.questions = {t.name: _question(source, t) for t in source.tasks if not t.problem}
        self._source, self._running = source, Lock()
        self._whole: dict[str, Recording] = {}
        for task in source.problems:
            self.recordings.append(recording := with_mistakes_named(source, task))
            self.fresh.append(record(source, task, fresh_seed(task)))
            # Memory is measured for the whole process, and so before any other thread is at work.
            if any(case.memory for case in recording.cases):
                self.whole(recording)

    def whole(self, recording: Recording) -> Recording:
        name = recording.name
        if name not in self._whole:  # so that nobody waits for another problem's
            with self._running:
                if name not in self._whole:
                    task = next(task for task in self._source.problems if task.name == name)
                    self._whole[name] = run_mistakes(self._source, task, recording, strict=False)
        return self._whole[name]


def exam_of(source: Source) -> Exam:
    """With every mistake run, so that it can be written out and used far from the solutions."""
    exam = ExamOnDemand(source)
    exam.recordings = list(map(exam.whole, exam.recordings))
    return exam


def _question(source: Source, task: Task) -> Question:
    label = task.source.splitlines()[0].strip()
    above = "\n\n".join(cell.source for cell in source.notebook.cells[: task.cell])
    asked = HEADING.split(above)[-1].strip()
    return Question(task.title, task.points, label, task.model, asked, task.points_in_set)


def _origin(source: Source) -> str:
    """A digest of the code that the mistakes are made from: the sets' cells, and the edits."""
    cells = (cell for task in source.problems for cell in source.home(task).notebook.cells)
    problems = filter(None, (task.problem for task in source.tasks))
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    edits = [(problem.planted, list(map(vars, problem.mistakes))) for problem in problems]
    return sha256(repr((code, edits)).encode()).hexdigest()
