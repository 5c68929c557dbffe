"""owners.csv: whose each file was taken to be, and the instructor's corrections."""

from unicodedata import normalize

from course_lib.errors import CourseError
from course_tools.grading.sheets import as_text
from course_tools.grading.store import Store
from course_tools.intake.hand_ins import Correction, Intake, comparable
from course_tools.intake.uploads import Download

TYPED = ["belongs to", "counts", "gradebook row"]
COLUMNS = ["file", "student", "graded", "question", *TYPED]


def _as_in_a_cell(path: str) -> str:
    return normalize("NFC", as_text(path)).strip().lstrip("'").strip()


def corrections(store: Store, download: Download) -> dict[str, Correction]:
    paths = {_as_in_a_cell(str(upload.path)): str(upload.path) for upload in download.uploads}
    found: dict[str, Correction] = {}
    for sheet in store.typed_sheets("owners", COLUMNS, ["file", "belongs to"]):
        for row in sheet.rows:
            path, shown = (
                paths.get(_as_in_a_cell(sheet.cell(row, "file"))),
                sheet.cell(row, "student"),
            )
            if path is None:
                continue
            was = store.index.owners.get(path, shown)
            if sheet.name.endswith(".csv") and shown and comparable(shown) != comparable(was):
                raise CourseError(
                    f"{sheet.name}: the student beside {path} has been changed from {was!r}. Put "
                    "that back, and type your correction under `belongs to`."
                )
            belongs_to, counts, rows = (sheet.cell(row, column) for column in TYPED)
            if counts.casefold() not in ("", "yes"):
                raise CourseError(f"{sheet.name}: beside {path}, `counts` must be yes or empty.")
            members = tuple(filter(None, map(str.strip, rows.split(";"))))
            correction = Correction(belongs_to, bool(counts), members)
            if correction != Correction() and found.setdefault(path, correction) != correction:
                raise CourseError(f"{sheet.name}: two rows say different things of {path}.")
    return found


def update(store: Store, intake: Intake, questions: dict[str, str]) -> None:
    """`questions` are the gradebook's, by hand-in. A row that was typed in is never removed."""
    sheet = store.typed_sheets("owners", COLUMNS, ["file", "belongs to"])[0]
    ours = COLUMNS[:4]
    own = [k for k in range(len(sheet.header)) if k not in map(sheet.column, ours)]
    typed_in = [row for row in sheet.rows if any(row[k].strip() for k in own)]
    kept = {_as_in_a_cell(sheet.cell(row, "file")): row for row in typed_in}
    sheet.rows = typed_in
    for row in typed_in:
        for column in ours[1:]:
            sheet.fill(row, column, "")
    store.index.owners = {}
    for hand_in in intake.hand_ins:
        asked = "; ".join(filter(None, [*hand_in.owner.questions, questions.get(hand_in.id)]))
        for file in hand_in.owner.files:
            path, counts = str(file.path), file is hand_in.file
            row = kept.pop(_as_in_a_cell(path), []) or sheet.add_row()
            # Two entries of a zip can share a path, and then the table cannot tell them apart.
            shown = store.index.owners.setdefault(path, hand_in.student)
            cells = [path, shown, "yes" if counts else "", asked if counts else ""]
            for column, text in zip(ours, cells, strict=True):
                sheet.fill(row, column, as_text(text))
    store.save_typed(sheet)
