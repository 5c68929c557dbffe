"""What is compared of a hand-in: each answer with its helpers, its comments, and its prose."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum
from textwrap import dedent
from unicodedata import normalize

from course_tools.intake.notebooks import Cell, bare
from course_tools.likeness.phrases import phrases
from course_tools.likeness.shapes import LONGEST, shapes

COMMENTS = "the comments in "  # and a problem's name: an item of its own
MOST_CODE, MOST_PROSE = 20_000, 20_000  # characters of one answer
# A definition at the margin, with all that is indented or goes on in brackets below it.
DEFINITION = re.compile(
    r"^(?:(?:def|class)[ \t]+(\w+)|(\w+)[ \t]*=(?!=)).*(?:\n(?:[ \t)\]}#].*)?$)*+", re.M
)
CHECKED = re.compile(r"""\bcheck\(\s*["'](?:[^"'/\n]{0,100}/)?(\w+)["']\s*,\s*(\w+)""")
REMARK = re.compile(r"#+(.*)|\"\"\"([\s\S]*?)(?:\"\"\"|\Z)|'''([\s\S]*?)(?:'''|\Z)")
MARKER = re.compile(r"(?:#|<!--) *(?:BEGIN|END) SOLUTION")
LISTED = re.compile(r"[,;&+/]| and ")
STRAIGHT_QUOTES = str.maketrans("“”‘’", "\"\"''")


class Kind(Enum):
    CODE = "code"
    PROSE = "prose"


@dataclass(frozen=True)
class Answer:
    kind: Kind
    parts: tuple[str, ...]  # definitions, each parsed apart; or one text
    features: frozenset[str]  # shapes, or phrases

    @property
    def text(self) -> str:
        return "\n\n".join(self.parts)


def code_answer(parts: list[str]) -> Answer:
    return Answer(Kind.CODE, tuple(parts), frozenset().union(*map(shapes, parts)))


def prose_answer(text: str) -> Answer:
    text = normalize("NFKC", text[:MOST_PROSE])
    return Answer(Kind.PROSE, (text,), frozenset(phrases(text)))


@dataclass
class Authors:
    """One student, or one team."""

    students: dict[str, str]  # their names, by id

    @property
    def label(self) -> str:
        return " & ".join(self.students.values())


@dataclass
class Work(Authors):
    answers: dict[str, Answer]  # by item
    team: frozenset[str] = frozenset()  # the members that it names, if it names several
    explanations: Answer = field(default_factory=lambda: prose_answer(""))  # all of its text cells

    @property
    def authors(self) -> Authors:
        return Authors(self.students)

    @property
    def marked(self) -> list[str]:
        """The answers that still have the markers of the solutions, which no exercise has."""
        return [name for name, answer in self.answers.items() if MARKER.search(answer.text)]


def answers_in(
    cells: list[Cell], modules: list[str], problems: list[str], written: dict[str, str]
) -> dict[str, Answer]:
    # Code that was turned to markdown earns its points too.
    code = [c.text for c in cells if c.kind == "code" or (c.kind == "text" and "def " in c.text)]
    code += modules
    defined, checked = definitions(code), defaultdict(list)
    for problem, function in CHECKED.findall("\n".join(code)):
        checked[problem].append(function)
    answers, taken = {}, set(problems)
    for name in problems:
        parts = _with_helpers([name, *(f for f in checked[name] if f not in taken)], defined, taken)
        answers[name] = code_answer(parts)
    answers |= {name: prose_answer(text) for name, text in written.items()}
    for name in problems:
        remarks = ("".join(found).strip() for found in REMARK.findall(answers[name].text))
        own = "\n".join(remark for remark in remarks if "SOLUTION" not in remark)
        answers[COMMENTS + name] = prose_answer(own)
    return answers


def definitions(code: list[str]) -> dict[str, list[str]]:
    """Of functions, classes and variables, by name."""
    defined = defaultdict(list)
    for text in code:
        for match in DEFINITION.finditer(dedent(text.translate(STRAIGHT_QUOTES))):
            lines = match[0].split("\n")
            while not lines[-1].strip() or lines[-1].startswith("#"):  # in a script, the next cell
                lines.pop()
            if len(part := "\n".join(lines)) <= LONGEST:
                defined[match[1] or match[2]].append(part)
    return defined


def _with_helpers(names: list[str], defined: dict[str, list[str]], taken: set[str]) -> list[str]:
    """A helper is `taken` by the first answer to use it, so that it is evidence only once."""
    parts: list[str] = []
    room = MOST_CODE
    taken.update(names)
    for name in names:
        for part in {bare(one): one for one in reversed(defined.get(name, []))}.values():
            if (room := room - len(part)) < 0:
                return parts
            parts.append(part)
            code = REMARK.sub("", part)
            head = "".join(re.findall(r"\Adef[^:]*", code))
            own = {*re.findall(r"\w+", head), *re.findall(r"\b(\w++) *=(?!=)", code)}
            for word in dict.fromkeys(re.findall(r"(?<![.\w])\w+", code)):
                if word in defined and word not in taken and word not in own:
                    taken.add(word)
                    names.append(word)
    return parts


def team_named(name: str, student_id: str) -> frozenset[str]:
    """From NAME and STUDENT_ID. `Lee, Ann` is one person, and so is the number `2027 12345`."""
    numbers = {one.strip() for one in LISTED.split(student_id) if re.search(r"\d", one)}
    numbers = numbers if len(numbers) > 1 else set(re.findall(r"\w*\d{6}\w*", student_id))
    if len(numbers) > 1:
        return frozenset(numbers)
    names = {" ".join(sorted(one.split())) for one in LISTED.split(name.casefold())} - {""}
    are_whole = all(" " in one or re.fullmatch("[가-힣]{3,4}", one) for one in names)
    is_list = are_whole or len(names) > 2 or "," not in name
    return frozenset(names) if is_list and len(names) > 1 else frozenset()
