"""What the files' names, and the identities typed in them, say about how many people made them."""

import re
from itertools import pairwise
from unicodedata import normalize

from course_tools.intake.attempts import Content, File

# Words in a path that say nothing of whose it is.
COMMON = """
    a all answer answers assignment attempt backup checkpoint class copy course done download
    downloads draft earlier edited ex exercise exercises file final first fixed hand handin handins
    homework html hw in ins ipynb json lab last late later latest main my new newer notebook
    notebooks of old older optimization pdf problem ps py resubmission resubmit rev revised second
    set sol solution solutions submission submissions submit try txt untitled updated v ver
    version work zip 과제 복사본 사본 수정 수정본 숙제 제출 최종"""
MOST_VERSIONS = 4  # more files than this are not taken for one person's on their names alone


def words(text: str) -> list[str]:
    """Runs of letters and runs of digits, in a form in which typed names can be compared."""
    return re.findall(r"[^\W\d_]+|\d+", normalize("NFKC", text).casefold())


def personal_words(path: str, set_name: str) -> frozenset[str]:
    """Those that might be a person's: not `final`, the set's name, or the 2 of `v2` and `(2)`."""
    common = {*COMMON.split(), *words(set_name)}
    found = words(re.sub(r"\(\d+\)", "", path))
    return frozenset(
        word
        for before, word in pairwise(["", *found])
        if word not in common and not (before in common and word.isdecimal() and len(word) < 3)
    )


def different_people(files: list[File]) -> bool:
    """Whether the notebooks give different identities. A mistyped number is not one."""
    worked = [file for file in files if file.content == Content.WORK]
    numbers = {file.student_id.lstrip("0") for file in worked if file.student_id}
    names = {frozenset(words(file.name)) for file in worked if file.name}
    if len(numbers) > 1:
        return len(names) != 1 or not all(file.name for file in worked if file.student_id)
    return len(names) > 1 and not (numbers and all(file.student_id for file in worked))


def same_identity(named: dict[File, str]) -> bool:
    """Whether all give the same student number; or the same name, with no numbers that differ."""
    typed = {file.student_id for file in named}
    in_names = {tuple(re.findall(r"\d{4,}", name)) for name in named.values()} - {()}
    if different_people(list(named)) or len(typed - {""}) > 1:
        return False
    return "" not in typed or (all(file.name for file in named) and len(in_names) < 2)


def one_person(named: dict[File, str], set_name: str) -> bool:
    """Whether files, given with their names, are surely one person's.

    They are if all give the same identity, or if each name only adds words to another.
    """
    if same_identity(named):
        return True
    chain = sorted((personal_words(name, set_name) for name in named.values()), key=len)
    is_chain = len(chain) <= MOST_VERSIONS and all(a <= b for a, b in pairwise(chain))
    return is_chain and not different_people(list(named))
