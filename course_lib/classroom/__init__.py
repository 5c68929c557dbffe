"""What the `course` command does with files: build, copy, release, grade and the book."""
