"""Which rows of a gradebook a hand-in is for. Where the evidence disagrees, that is a question."""

import re
from collections import defaultdict

from course_tools.grading.exports import Export, Student
from course_tools.intake.hand_ins import HandIn, comparable
from course_tools.intake.layouts import Layout
from course_tools.intake.people import personal_words, words


class Unclear(Exception):
    """The message is the question for the instructor."""


class Roster:
    def __init__(self, export: Export, set_name: str):
        self.platform, self.set_name = export.platform, set_name
        self.by_id = {student.id: student for student in export.students}
        self.by_identifier: dict[str, set[Student]] = defaultdict(set)
        self.by_name: dict[object, set[Student]] = defaultdict(set)
        self.by_word: dict[str, set[Student]] = defaultdict(set)
        self.teams: dict[tuple[str, ...], list[Student]] = defaultdict(list)
        for student in export.students:
            for identifier in filter(str.strip, student.identifiers):
                self.by_identifier[comparable(identifier)].add(student)
                self.by_identifier[comparable(identifier.split("@")[0])].add(student)
            for spelling in self._spellings(student.name):
                self.by_name[spelling].add(student)
            for word in words(student.name):
                self.by_word[word].add(student)
            for team in {tuple(words(cell)) for cell in student.cells} - {()}:
                self.teams[team].append(student)

    def _spellings(self, name: str) -> list[object]:
        """Its words in any order, or run together, as Korean names are."""
        kept = [word for word in words(name) if word in personal_words(name, self.set_name)]
        kept = [word for word in kept if not (word.isdecimal() and len(word) > 3)]
        return [tuple(sorted(kept)), "".join(kept)] if kept else []

    def _called(self, name: str) -> set[Student]:
        return {s for spelling in self._spellings(name) for s in self.by_name.get(spelling, ())}

    def _identified(self, text: str) -> set[Student]:
        return self.by_identifier.get(comparable(text), set())

    def rows_for(self, hand_in: HandIn) -> list[Student]:
        if hand_in.gradebook_rows:
            return list(dict.fromkeys(map(self._as_typed, hand_in.gradebook_rows)))
        if not (hand_in.owner.numbers and hand_in.id.startswith(f"{self.platform}:")):
            return [self._by_its_names(hand_in)]
        if self.platform == Layout.MOODLE:
            return self._on_moodle(hand_in)
        found = {self.by_id[number] for number in hand_in.owner.numbers if number in self.by_id}
        if len(found) != 1:
            raise Unclear("matches no single row of the gradebook")
        return list(found)

    def _as_typed(self, typed: str) -> Student:
        found = self._identified(typed) | ({self.by_id[typed]} if typed in self.by_id else set())
        found = found or self._called(typed)
        if len(found) != 1:
            raise Unclear(f"{typed!r} matches no single row of the gradebook")
        return next(iter(found))

    def _on_moodle(self, hand_in: HandIn) -> list[Student]:
        """For a team, the number is the team's, and may be anyone's among the participants."""
        label, student = words(hand_in.owner.on_platform), self.by_id.get(hand_in.owner.numbers[0])
        named = set(words(student.name)) if student else set()
        if (team := self.teams.get(tuple(label))) and (len(team) > 1 or named != set(label)):
            return team
        if student is None:
            raise Unclear("matches no single row of the gradebook")
        is_blind = not named and len(label) == 1  # "Participant", in any language
        if is_blind or (named and (named <= set(label) or set(label) <= named)):
            return [student]
        raise Unclear(f"its number is that of {student.name or student.row[0]}, but not its name")

    def _by_its_names(self, hand_in: HandIn) -> Student:
        label, file = hand_in.owner.label.rpartition("/")[2], hand_in.file
        by_label = self._identified(label) | self._called(label)
        # A platform's own numbers in a path are no student numbers.
        path = (label if hand_in.owner.on_platform else f"{label} {file.path}")[:500]
        for part in re.findall(r"[^\W_]*\d{4}[^\W_]*", path) + re.findall(r"\d{5,}", path):
            by_label = (by_label & self._identified(part)) or by_label | self._identified(part)
        by_number = self._identified(file.student_id) if file.student_id else set()
        clues = [clue for clue in (by_label, by_number, self._called(file.name)) if clue]
        found = set.intersection(*clues) if clues else set()
        if len(found) != 1:
            raise Unclear("matches no single row of the gradebook")
        (student,) = found
        numbers = [text for text in student.identifiers if re.search(r"\d{3}", text)]
        if file.student_id and not by_number and numbers:
            raise Unclear(
                f"it gives the number {file.student_id}, but {student.name} has {numbers[0]}"
            )
        named = personal_words(label, self.set_name)
        named_after = {
            s for word in named if not word.isdecimal() for s in self.by_word.get(word, ())
        }
        if not by_label and named_after and student not in named_after:
            raise Unclear(f"it says that it is {student.name}'s, but is named after someone else")
        return student
