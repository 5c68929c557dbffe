"""The house style: one colour and marker for each method, and others for everything else."""

import re

MUTED, WARNING = "#8A939E", "#E4566E"
# These follow the theme. A map is LOWLAND, under one more layer of SHADE at each contour.
INK, PAPER, LOWLAND, SHADE = "ink", "paper", "lowland", "shade"
LIGHT_THEME = {INK: "#22272E", PAPER: "#FFFFFF", LOWLAND: "#FFFDF2", SHADE: "#3D9BE0"}

# In matplotlib's letters. None points left or right, which would read as an arrow along a path.
MARKERS = ("", "o", "s", "D", "v", "^", "p", "h", "P", "X", "x", "*")
SIDES = dict(above=(0, 1), below=(0, -1), left=(-1, 0), right=(1, 0), on=(0, 0))

# Okabe and Ito's colours and some of Tol's, which colour-blind readers can tell apart.
METHODS = {
    "random_search": ("Random search", "#8A939E", "X"),
    "local_search": ("Local search", "#A6761D", "P"),
    "gd": ("GD", "#1B7FC4", "o"),
    "sgd": ("SGD", "#1B7FC4", "o"),
    "steepest_descent": ("Steepest descent", "#1B7FC4", "o"),
    "momentum": ("Momentum", "#E69F00", "s"),
    "nesterov": ("Nesterov", "#882255", "D"),
    "adagrad": ("AdaGrad", "#56B4E9", "v"),
    "rmsprop": ("RMSProp", "#CC79A7", "^"),
    "adam": ("Adam", "#009E73", "P"),
    "adamw": ("AdamW", "#999933", "X"),
    "muon": ("Muon", "#AA4499", "p"),
    "newton": ("Newton", "#EE3377", "D"),
    "damped_newton": ("Damped Newton", "#997700", "p"),
    "bfgs": ("BFGS", "#44AA99", "s"),
    "lbfgs": ("L-BFGS", "#9970E0", "X"),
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
    for color, marker in [own, *OTHERS] if own else OTHERS:
        if color not in earlier:
            return color, marker
    return OTHERS[len(earlier) % len(OTHERS)]
