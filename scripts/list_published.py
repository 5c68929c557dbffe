"""Declare all that is now in solutions/ public: python scripts/list_published.py

It is for the course's maintainers. `course book` shows every solution that this has listed.
"""

import json

from course_tools.authoring.sources import read_sets
from course_tools.book.sets import answers_in
from course_tools.catalog.course import Course
from course_tools.catalog.published import LIST, digest

if __name__ == "__main__":
    sets = read_sets(Course.installed())
    listed = {source.name: list(map(digest, answers_in(source).values())) for source in sets}
    LIST.write_text(json.dumps(listed, indent=1) + "\n", "utf-8", newline="\n")
