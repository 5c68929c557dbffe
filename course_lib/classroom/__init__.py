"""The words that problems are written in. The `course` command is in course_tools."""
