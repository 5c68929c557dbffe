"""The error that a command reports in one message, with no traceback."""


class CourseError(Exception):
    """Something the user can put right. The message says what is wrong and what to do."""
