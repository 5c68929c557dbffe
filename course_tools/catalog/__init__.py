"""Where a course's sets are, and what they hold."""
