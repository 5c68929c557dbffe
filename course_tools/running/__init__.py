"""Running a student's answers in another process, and judging them in this one."""
