"""The one owner of a grading folder. Sheets, pages and the terminal are views of what it holds."""

import json
import os
import re
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from secrets import token_hex
from threading import RLock
from unicodedata import normalize

from course_lib.errors import CourseError
from course_tools.files import replacing, save
from course_tools.grading.records import DAMAGED, FORMAT, Index, Known, Result, digest_of, to_text
from course_tools.grading.sheets import Sheet, number, read_sheets, with_columns
from course_tools.intake.attempts import File
from course_tools.intake.hand_ins import HandIn, Intake
from course_tools.intake.uploads import Upload, read_download

TYPED_IN = ("marks", "overrides", "owners", "extensions", "looks")
GENERATED = ("grading.json", "results", "files", "pictures", "work", "feedback", "feedback.zip")
LIKENESS = "likeness.json"
GENERATED_PAGES = ("report.html", "marking.html", "written.html", "likeness.html")
UNREAD_KINDS = (".xls", ".xlsm", ".xlsb", ".ods", ".numbers")
DAMAGE = (ValueError, LookupError, TypeError, AttributeError)


class Store:
    def __init__(self, path: Path, set_name: str):
        """Reads the folder, or refuses it. Nothing is written yet."""
        self.path, self.index, self.saving = path, Index(set_name), RLock()
        self.copies: set[Path] = set()
        if (path / "grading.json").exists():
            self._open(path / "grading.json")
        elif any((path / name).exists() for name in ("results", "feedback", "report.html")):
            raise CourseError(f"{path} holds files that `course grade` did not make. Use another.")
        if self.index.set != set_name:
            raise CourseError(f"{path} holds the grades of {self.index.set}. Use another folder.")
        if self._is_a_copy():
            self.index.copy = token_hex(4)
        self.index.home = str(path.resolve())

    def _is_a_copy(self) -> bool:
        """A folder that was moved is no longer where it was."""
        original = Path(self.index.home, "grading.json")
        try:
            is_another = not original.samefile(self.path / "grading.json")
            return is_another and self.index.secret.encode() in original.read_bytes()
        except OSError:
            return False

    def _open(self, file: Path) -> None:
        try:
            if json.loads(file.read_bytes())["format"] > FORMAT:
                raise CourseError(f"{self.path} is from a later release. Upgrade the course first.")
            self.index = Index.from_text(file.read_bytes())
        except DAMAGE:
            raise CourseError(f"{file} is damaged. Restore it, or use a new folder.") from None
        if self.index.format == 1:
            self._learn_from_sheets()
        self.index.format = FORMAT

    def _learn_from_sheets(self) -> None:
        """Format 1 kept each student's file, and what each item was worth, only in its sheets."""

        def rows(name: str, *columns: str) -> list[list[str]]:
            try:
                sheet = read_sheets(self.path / name, with_columns(*columns), name)[0]
            except (CourseError, FileNotFoundError):
                return []
            return [[sheet.cell(row, column) for column in columns] for row in sheet.rows]

        files = {student: file for student, file in rows("grades.csv", "student", "file")}
        for id, student in rows("overrides.csv", "id", "student"):
            self.index.students.setdefault(id, Known(file=files.get(student, "").lstrip("'")))
        overrides = rows("overrides.csv", "item", "out of")
        whole = {most for item, most in overrides if item == "score"}
        # A row whose item was changed by hand still shows the whole score's points.
        overrides = [
            [item, most] for item, most in overrides if item == "score" or most not in whole
        ]
        for item, most in overrides + rows("marks.csv", "item", "out of"):
            if (points := number(most)) and points not in self.index.points.setdefault(item, []):
                self.index.points[item].append(points)

    def save_index(self) -> None:
        save(self.path / "grading.json", to_text(self.index))

    # Students

    def follow(self, hand_ins: list[HandIn]) -> None:
        """Find those of earlier runs who have a new id: by their file, or their Canvas number."""
        present, students = {hand_in.id for hand_in in hand_ins}, self.index.students
        by_file = {str(hand_in.file.path): hand_in.id for hand_in in hand_ins}
        renamed = {_number_in(id): id for id in present - students.keys() if _number_in(id)}
        for id, known in students.items():
            found = by_file.get(known.file) or renamed.get(_number_in(id)) or known.became
            known.became = found if id not in present and found in present else ""

    def remember(self, intake: Intake) -> None:
        replaced = self.replaced(intake)
        for hand_in in intake.hand_ins:
            known = self.index.students.setdefault(hand_in.id, Known())
            known.names = list(dict.fromkeys([*known.names, hand_in.student]))
            known.file = str(hand_in.file.path)
            if hand_in.id not in replaced:
                now = _upload_id(hand_in.file)
                known.counted = [*(one for one in known.counted if one != now), now]

    def replaced(self, intake: Intake) -> set[str]:
        """Those whose file, on an earlier run, gave way to one that this download lacks."""
        present, found = set(map(_upload_id, intake.files)), set()
        for hand_in in intake.hand_ins:
            *former, latest = self.index.students.get(hand_in.id, Known()).counted or [""]
            is_back = _upload_id(hand_in.file) in former and latest not in present
            if is_back and hand_in.owner.on_platform and not hand_in.is_picked:
                found.add(hand_in.id)
        return found

    def absent(self, hand_ins: list[HandIn]) -> list[str]:
        """Those who were graded here before, and are not among these."""
        present, students = {hand_in.id for hand_in in hand_ins}, self.index.students.items()
        gone = ((id, known) for id, known in students if id not in present and not known.became)
        files = {str(file.path) for hand_in in hand_ins for file in hand_in.owner.files}
        return [self.index.name_of(id) for id, known in gone if known.file not in files]

    # Results

    def _place(self, id: str) -> Path:
        return self.path / "results" / f"{sha256(id.encode()).hexdigest()[:20]}.json"

    def result(self, id: str) -> Result | None:
        """The stored one, which may be under a former id."""
        place = self._place(id)
        if not place.exists():
            former = (old for old, known in self.index.students.items() if known.became == id)
            place = self._place(next(former, id))
        try:
            return Result.from_text(place.read_bytes())
        except FileNotFoundError:
            return None
        except DAMAGE:
            return Result(id, DAMAGED)

    def save_result(self, result: Result) -> None:
        save(self._place(result.id), to_text(result))

    def likeness(self) -> bytes:
        """What the last comparison found, or nothing. It can always be found again."""
        return path.read_bytes() if (path := self.path / LIKENESS).exists() else b""

    def save_likeness(self, text: str) -> None:
        save(self.path / LIKENESS, text)

    def save_picture(self, suffix: str, content: bytes) -> str:
        address = f"pictures/{sha256(content).hexdigest()[:20]}.{suffix}"
        with self.saving:  # two students may have pasted the same one
            save(self.path / address, content)
        return address

    # Sheets that a person types in

    def typed_sheets(self, name: str, columns: list[str], needed: list[str]) -> list[Sheet]:
        """First the CSV file, which we keep up to date; then any workbook's, which we only read."""
        for kind in UNREAD_KINDS:
            if (self.path / f"{name}{kind}").exists():
                raise CourseError(
                    f"{self.path / name}{kind} cannot be read. Save it as {name}.xlsx, and move "
                    "the other file away."
                )
        what = f"a sheet with the columns {', '.join(needed)}"
        sheets = [Sheet(list(columns), name=f"{name}.csv")]
        if (path := self.path / f"{name}.csv").exists():
            sheets = read_sheets(path, with_columns(*needed), what)
        if (path := self.path / f"{name}.xlsx").exists():
            sheets += read_sheets(path, with_columns(*needed), what)
        for sheet in sheets:
            sheet.join_parts(with_columns(*needed))
            for column in columns:
                sheet.ensure(column)
        return sheets

    def save_typed(self, sheet: Sheet, even_if_empty: bool = False) -> None:
        if sheet.rows or even_if_empty:
            save(self.path / sheet.name, sheet.as_csv())

    def unread_sheets(self) -> list[str]:
        """Such as `marks (1).csv`, which someone may expect to count."""
        read = {f"{name}.{kind}" for name in TYPED_IN for kind in ("csv", "xlsx")}
        names = (path.name for path in self.path.glob("[!.~]*") if path.suffix in (".csv", ".xlsx"))
        return sorted(n for n in names if n not in read and any(t in n.lower() for t in TYPED_IN))

    def added_files(self, hand_ins: Path) -> list[Upload]:
        """What people have put in the folder, also in folders and zips of their own."""
        ours = [*(self.path / name for name in (*GENERATED, *GENERATED_PAGES, LIKENESS)), hand_ins]
        return read_download(self.path, [*ours, *self.path.glob("marking/*.html")]).uploads

    # Sheets and pages that are generated

    def publish(self, name: str, sheet: Sheet) -> Path | None:
        """Write a sheet. If someone had edited it, return where their version went."""
        moved = self._make_room(name)
        save(self.path / name, sheet.as_csv(titles=False))
        self.index.written[name] = _digest(self.path / name)
        self.save_index()
        return moved

    def has_changed(self, standing: str) -> bool:
        """Whether the class stands otherwise than when this was last asked."""
        before, self.index.standing = self.index.standing, digest_of(standing)
        self.save_index()
        return before != self.index.standing

    def retire(self, name: str) -> Path | None:
        """Rename a sheet, so that nobody uploads the grades of an earlier run."""
        path = self.path / name
        if not path.exists():
            return None
        return self._make_room(name) or path.replace(path.with_stem(f"{path.stem} (outdated)"))

    def _make_room(self, name: str) -> Path | None:
        path = self.path / name
        if not path.exists() or self.index.written.get(name) == _digest(path):
            return None
        places = (path.with_stem(f"{path.stem} (edited {n})") for n in range(1, 10**6))
        return path.rename(next(place for place in places if not place.exists()))

    def save_page(self, name: str, html: str) -> None:
        save(self.path / os.fsdecode(name.encode()), html)  # in UTF-8, whatever the locale

    def save_long_page(self, name: str, pieces: Iterable[str]) -> int:
        """One that may not fit in memory. Returns its size."""
        with replacing(self.path / os.fsdecode(name.encode())) as file:
            return sum(file.write(piece.encode("utf-8", "replace")) for piece in pieces)

    def keep_only_pages(self, folder: str, names: Iterable[str]) -> None:
        """Delete our pages for those who have since been renamed or withdrawn."""
        kept = {normalize("NFC", name).casefold() for name in names}
        for page in self.path.glob(f"{folder}/*.html"):
            name = normalize("NFC", os.fsencode(page.name).decode(errors="replace")).casefold()
            if name not in kept and b'content="course grade"' in page.read_bytes():
                page.unlink()

    # Copies of students' files, named by their content

    def save_copy(self, suffix: str, content: bytes) -> str:
        address = f"files/{sha256(content).hexdigest()[:20]}{suffix}"
        save(self.path / address, content)
        self.copies.add(self.path / address)
        return address

    def delete_other_copies(self) -> None:
        for path in set(self.path.glob(f"files/{'[0-9a-f]' * 20}.*")) - self.copies:
            if _digest(path).startswith(path.name[:20]):  # or else someone has written in it
                path.unlink()


def _upload_id(file: File) -> str:
    return digest_of(f"{file.attempt} {file.digest}")


def _number_in(id: str) -> str:
    """A Canvas id also holds the name, which can change."""
    match = re.match(r"canvas:(\d+):", id)
    return match[1] if match else ""


def _digest(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()
