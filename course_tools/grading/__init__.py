"""`course grade`: from a class's hand-ins to grades, feedback, a report and a gradebook."""
