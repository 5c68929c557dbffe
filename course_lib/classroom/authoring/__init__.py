"""From solutions/ to exercises/. A set's hidden side imports what it needs from here."""

from course_lib.checking.cases import call, generator, oracle, product, steps, terrain
from course_lib.classroom.authoring.problems import Mistake, Problem, rule_cases, symmetric
