"""What makes `run` and `sweep` forgiving: arguments, counting and recording."""
