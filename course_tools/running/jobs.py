"""The first message to a student's process. It stands apart, so the grader loads no IPython."""

from dataclasses import dataclass, field


@dataclass
class Job:
    cells: list[tuple[str, str]]  # kind and text
    stubs: dict[str, str] = field(default_factory=dict)
    demonstrations: list[str] = field(default_factory=list)
    modules: dict[str, str] = field(default_factory=dict)  # the student's own .py files
    near_names: dict[str, list[str]] = field(default_factory=dict)  # functions, by problem
    stopped: list[list[int]] = field(default_factory=list)  # [cell, statement] to pass over
    forgiving: bool = False
