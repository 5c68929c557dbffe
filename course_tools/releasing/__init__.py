"""`course release`: what is handed to students, to Gradescope or to nbgrader."""
