"""The house style: one colour and marker for each method, and others for everything else."""

import re

INK, MUTED, WARNING = "ink", "#8A939E", "#E4566E"  # the ink follows the theme

# Okabe and Ito's colours and some of Tol's, which colour-blind readers can tell apart.
METHODS = {
    "random_search": ("Random search", "#8A939E", "X"),
    "local_search": ("Local search", "#A6761D", "P"),
    "gd": ("GD", "#1B7FC4", "o"),
    "sgd": ("SGD", "#1B7FC4", "o"),
    "steepest_descent": ("Steepest descent", "#1B7FC4", "o"),
    "momentum": ("Momentum", "#E69F00", "s"),
    "nesterov": ("Nesterov", "#D55E00", "D"),
    "adagrad": ("AdaGrad", "#56B4E9", "v"),
    "rmsprop": ("RMSProp", "#CC79A7", "^"),
    "adam": ("Adam", "#009E73", "P"),
    "adamw": ("AdamW", "#999933", "X"),
    "muon": ("Muon", "#AA4499", "<"),
    "newton": ("Newton", "#EE3377", ">"),
    "damped_newton": ("Damped Newton", "#997700", "<"),
    "bfgs": ("BFGS", "#44AA99", "s"),
    "lbfgs": ("L-BFGS", "#9970E0", "D"),
}
OTHERS = [
    ("#7A5FD0", "o"),
    ("#17A2A2", "s"),
    ("#C29500", "^"),
    ("#E4566E", "D"),
    ("#6B8299", "v"),
    ("#6BA539", "P"),
]
_BY_TITLE = {title: (colour, marker) for title, colour, marker in METHODS.values()}


def title_of(name: str) -> str:
    return METHODS[name][0] if name in METHODS else name


def look_of(label: str, earlier: list[str]) -> tuple[str, str]:
    """Colour and marker: the method's own for "Adam" or "Adam, tuned", else the next one free."""
    own = _BY_TITLE.get(re.split(r"[,:]| \(", label)[0])
    free = [look for look in ([own] if own else []) + OTHERS if look[0] not in earlier]
    return free[0] if free else OTHERS[len(earlier) % len(OTHERS)]
