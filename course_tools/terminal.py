"""Printing what may hold a student's own text."""


def say(text: str) -> None:
    """Without the characters by which text could steer a terminal."""
    print("".join(filter(str.isprintable, text)))
