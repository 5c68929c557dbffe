"""The `course` command: copy, check, build, release, grade, and the book."""
