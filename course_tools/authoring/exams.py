"""The exam for a set: fresh cases from the same generators as the students' checks."""

from course_tools.authoring.build import contents, exercise
from course_tools.authoring.recorder import fresh_seed, record
from course_tools.authoring.sources import SOLUTION, Source, text_of
from course_tools.catalog.exam import Exam
from course_tools.intake.written import PLACEHOLDER


def exam_of(source: Source) -> Exam:
    recordings = [record(source, task, fresh_seed(source)) for task in source.tasks if task.problem]
    questions = {
        task.name: dict(
            heading=task.title,
            points=task.points,
            label=task.source.splitlines()[0].strip(),
            placeholder=PLACEHOLDER,
            model="".join(match[2] for match in SOLUTION.finditer(task.source)).strip(),
        )
        for task in source.tasks
        if not task.problem
    }
    lines = (line for cell in exercise(source)["cells"] for line in text_of(cell).splitlines())
    given = sorted({line.strip() for line in lines} - {""})
    return Exam(source.path.stem, recordings, contents(source)["problems"], questions, given)
