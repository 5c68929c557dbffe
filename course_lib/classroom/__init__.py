"""What the `course` command does: copy, build, release, grade, and the book."""
