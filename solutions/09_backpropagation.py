"""The hidden side of set 09: cases and mistakes."""

import numpy as np

from course_lib.classroom.authoring import Mistake, Problem, call

BY_HAND, ARRAYS = "One pass forwards, one pass back", "Whole arrays at once"


def sigmoid_cases(rng):
    def case(about, z):
        return call(about, z=z, h_bar=rng.normal(size=z.shape))

    return [
        case("four units", rng.uniform(0.5, 3, 4) * [1, -1, 1, -1]),
        case("a matrix", rng.normal(0, 2, (3, 4))),
        case("very large inputs, and zero", np.array([-1000.0, 0.0, 1000.0])),
    ]


def softmax_cases(rng):
    def case(about, sizes):
        P = sizes / sizes.sum(axis=1, keepdims=True)
        return call(about, P=P, P_bar=rng.normal(size=P.shape))

    return [
        case("one row", rng.uniform(0.1, 1, (1, 3))),
        case("three rows of three", rng.uniform(0.1, 1, (3, 3))),
        case("two rows of five", rng.uniform(0.1, 1, (2, 5))),
        case("a probability of zero", rng.uniform(0.1, 1, (2, 3)) * [1, 0, 1]),
    ]


def distance_cases(rng):
    def case(about, n, m, width, shared=False):
        A, B = rng.normal(size=(n, width)), rng.normal(size=(m, width))
        if shared:
            B[0] = A[0]
        return call(about, A=A, B=B, D_bar=rng.normal(size=(n, m)))

    return [
        case("three points and three, in the plane", 3, 3, 2),
        case("two points and four, in space", 2, 4, 3),
        case("one point in A", 1, 3, 2),
        case("one point in B", 3, 1, 2),
        case("two points that coincide", 2, 3, 1, shared=True),
    ]


def bag_cases(rng):
    def case(about, words, vocabulary):
        H_bar = rng.normal(size=(len(words), 2))
        return call(about, words=np.array(words), H_bar=H_bar, vocabulary=vocabulary)

    return [
        case("no word used twice", rng.permutation(6).reshape(2, 3), 6),
        case("a word in two sentences", [[0, 1], [2, 1], [3, 0]], 4),
        case("a word twice in a sentence", [[1, 0, 1], [2, 2, 2]], 3),
        case("unused places", [[3, 0, -1, -1], [-1, 2, -1, 1], [1, 0, 2, -1]], 4),
        case("a sentence with no words", [[-1, -1], [1, 0]], 2),
        case("words that never occur", rng.integers(4, size=(3, 5)), 7),
    ]


PROGRAMS = {
    "one product": (2, [["multiply", 0, 1]]),
    "a sum, and then a product": (3, [["add", 0, 1], ["multiply", 3, 2]]),
    "one quotient": (2, [["divide", 0, 1]]),
    "the sine of a product": (2, [["multiply", 1, 0], ["sin", 2]]),
    "a square, doubled": (1, [["multiply", 0, 0], ["add", 1, 1]]),
    "values used many times": (
        3,
        [["divide", 2, 0], ["sin", 3], ["multiply", 4, 3], ["add", 5, 0], ["divide", 6, 1]],
    ),
    "an unused weight and an unused step": (3, [["sin", 0], ["add", 1, 0], ["multiply", 3, 1]]),
}


def weights(rng, d):
    return rng.uniform(1.2, 2.5, d) * np.resize([1, -1], d)


def dual_cases(rng):
    return [
        call(about, program=program, w=weights(rng, d), u=rng.uniform(1.5, 3, d))
        for about, (d, program) in PROGRAMS.items()
    ]


def replay_cases(rng):
    return [call(about, program=steps, w=weights(rng, d)) for about, (d, steps) in PROGRAMS.items()]


def time_cases(rng):
    def case(about, n, width):
        return call(about, W=rng.normal(0, 0.6, (width, width)), X=rng.normal(0, 0.6, (n, width)))

    return [
        case("two steps", 2, 2),
        case("three steps", 3, 3),
        case("twelve steps", 12, 4),
        case("one step", 1, 2),
    ]


LOCAL = "small / (1 + small) ** 2"
ADD_SHARE = "for word in used:\n            T_bar[word] += slope / len(used)"

PROBLEMS = [
    Problem(
        "sigmoid_backward",
        BY_HAND,
        sigmoid_cases,
        [
            Mistake(
                "local-slope-only",
                "That is the local slope alone. Multiply it by the slope that came back.",
                {"h_bar * small": "small"},
            ),
            Mistake(
                "input-for-output",
                "That is z(1 − z). The formula of that form is in the sigmoid's result, h.",
                {LOCAL: "z * (1 - z)"},
            ),
            Mistake(
                "value-for-slope",
                "That multiplies by the sigmoid itself, where its derivative is needed.",
                {LOCAL: "1 / (1 + np.exp(-z))"},
            ),
            Mistake(
                "wrong-sign",
                "The sign is reversed. The sigmoid rises, so its local slope is positive.",
                {"h_bar * small": "-h_bar * small"},
            ),
            Mistake(
                "overflows",
                "Ordinary inputs are right, but a very large one gives no finite slope. That "
                "happens when one overflowed exponential is divided by another.",
                {"-np.abs(z)": "-z"},
                {"-np.abs(z)": "z"},
            ),
        ],
        keeps=["z", "h_bar"],
    ),
    Problem(
        "softmax_backward",
        "Why backwards?",
        softmax_cases,
        [
            Mistake(
                "diagonal-only",
                "That is the Jacobian's diagonal alone. A score also changes the other "
                "probabilities in its row.",
                {"P * (P_bar - average)": "P * (1 - P) * P_bar"},
            ),
            Mistake(
                "constant-denominator",
                "That treats the denominator as a constant, but it depends on every score.",
                {"(P_bar - average)": "P_bar"},
            ),
            Mistake(
                "sum-not-weighted",
                "In the sum over a row, each slope must be multiplied by its own probability.",
                {"np.sum(P * P_bar,": "np.sum(P_bar,"},
                {"np.sum(P * P_bar,": "np.mean(P_bar,"},
            ),
            Mistake(
                "rows-mixed",
                "That happens when the sum runs over several rows. Each has its own softmax.",
                {"axis=1": "axis=0"},
                {"axis=1": "axis=None"},
            ),
            Mistake(
                "sums-laid-across",
                "That happens when the rows' sums are laid along a row. Keep them as a column.",
                {", keepdims=True": ""},
            ),
        ],
        keeps=["P", "P_bar"],
    ),
    Problem(
        "distances_backward",
        ARRAYS,
        distance_cases,
        [
            Mistake(
                "no-factor-two",
                "Both slopes are half of what they should be. The derivative of a square has a 2.",
                {"2 * (A": "(A"},
            ),
            Mistake(
                "same-sign",
                "The slope of B has the wrong sign. B is subtracted inside the square.",
                {"-shares": "shares"},
            ),
            Mistake(
                "mean-for-sum",
                "That averages the shares. A value that is used many times gets their sum.",
                {".sum(axis=1)": ".mean(axis=1)", ".sum(axis=0)": ".mean(axis=0)"},
            ),
            Mistake(
                "local-slope-only",
                "That is what a D_bar of ones would give. Multiply each share by its own slope.",
                {" * D_bar[:, :, None]": ""},
            ),
            Mistake(
                "axes-swapped",
                "That happens when each sum is along the other's axis. A's is over B's points.",
                {"axis=1), -shares.sum(axis=0": "axis=0), -shares.sum(axis=1"},
            ),
        ],
        keeps=["A", "B", "D_bar"],
    ),
    Problem(
        "bag_backward",
        ARRAYS,
        bag_cases,
        [
            Mistake(
                "overwrites",
                "A word keeps only its last share. It should get the sum of them all.",
                {"+= slope": "= slope"},
                section=BY_HAND,
            ),
            Mistake(
                "repeats-count-once",
                "A word that occurs twice in a sentence gets only one share. That is what += "
                "does with a repeated index.",
                {ADD_SHARE: "T_bar[used] += slope / max(1, len(used))"},
            ),
            Mistake(
                "sum-for-mean",
                "That is the rule for a sum of rows. A mean divides by the number of words.",
                {" / len(used)": ""},
            ),
            Mistake(
                "padding-in-length",
                "That divides by the width of `words`. Unused places are not part of the mean.",
                {"len(used)": "len(sentence)"},
            ),
            Mistake(
                "padding-is-a-word",
                "The last row receives the shares of unused places: numpy reads −1 as that row.",
                {"sentence[sentence >= 0]": "sentence"},
                {"word in used": "word in sentence", "len(used)": "max(1, len(used))"},
            ),
            Mistake(
                "word-zero-dropped",
                "Word 0 is treated as an unused place. Only −1 marks those.",
                {">= 0": "> 0"},
            ),
        ],
        keeps=["words", "H_bar"],
    ),
    Problem(
        "dual_pass",
        "Why backwards?",
        dual_cases,
        [
            Mistake(
                "product-rule",
                "The dot of a product is wrong. Each factor's dot is multiplied by the other "
                "factor's value, and the two are added.",
                {"a_dot * b + a * b_dot": "a_dot * b_dot"},
                {"a_dot * b + a * b_dot": "a_dot * a + b * b_dot"},
                {"a_dot * b + a * b_dot": "a_dot * b"},
            ),
            Mistake(
                "quotient-rule",
                "The dot of a quotient is wrong in the divisor's part, whose local slope is −a/b².",
                {"/ b - a": "/ b + a"},
                {"b**2": "b"},
                {" - a * b_dot / b**2": ""},
            ),
            Mistake(
                "local-slope-only",
                "For a sine, that is the local slope alone. Multiply it by the input's dot.",
                {"np.cos(a) * a_dot": "np.cos(a)"},
            ),
            Mistake(
                "direction-changed",
                "That happens when the dots start as ones, or as u scaled to length 1. Use u.",
                {"zip(w, u,": "zip(w, u / np.linalg.norm(u),"},
                {"zip(w, u,": "zip(w, np.ones(len(w)),"},
            ),
        ],
        keeps=["w", "u"],
    ),
    Problem(
        "replay",
        "A tape",
        replay_cases,
        [
            Mistake(
                "divisor-sign",
                "A bug remains in the local slopes of a quotient.",
                {"-value / b": "value / b"},
            ),
            Mistake(
                "output-for-input",
                "A bug remains in the local slope of a sine.",
                {"np.cos(a)": "np.cos(value)"},
            ),
            Mistake(
                "overwrites",
                "A bug remains that shows when a value is used more than once.",
                {"] += slopes": "] = slopes"},
            ),
            Mistake(
                "played-forwards",
                "That happens when the tape is played from its first step, before any slope "
                "has come back.",
                {"reversed(tape)": "tape"},
            ),
            Mistake(
                "own-factor",
                "In a product, the local slope for each factor is the other factor.",
                {"[b, a]": "[a, b]"},
            ),
        ],
        planted=["divisor-sign", "output-for-input", "overwrites"],
        keeps=["w"],
    ),
    Problem(
        "through_time",
        ARRAYS,
        time_cases,
        [
            Mistake(
                "nothing-carried-back",
                "Each state gets only its share from the loss. It also feeds the next step.",
                {"(after + later)": "after"},
                section=BY_HAND,
            ),
            Mistake(
                "last-state-only",
                "That is the gradient if only the last state counts. Every state is in the loss.",
                {"(after + later)": "(after * (t == len(X) - 1) + later)"},
            ),
            Mistake(
                "overwrites",
                "The slope of W is zero, as it is if only the share of step 1 is kept. W is "
                "used at every step, so add the shares.",
                {"W_bar += ": "W_bar = "},
            ),
            Mistake(
                "no-transpose",
                "That happens when the slope goes back through W, where it needs Wᵀ.",
                {"@ W.T": "@ W"},
            ),
            Mistake(
                "outer-reversed",
                "The slope of W is transposed. Its rows belong to the entries of the old state.",
                {"np.outer(before, X_bar[t])": "np.outer(X_bar[t], before)"},
            ),
            Mistake(
                "state-off-by-one",
                "That uses the state that a step made. The slope of W needs the one that went in.",
                {"np.outer(before,": "np.outer(after,"},
            ),
            Mistake(
                "tanh-slope",
                "That happens when the local slope of tanh is left out, or tanh is applied twice. "
                "In terms of the new state it is 1 − h².",
                {" * (1 - after**2)": ""},
                {"after**2": "np.tanh(after) ** 2"},
            ),
        ],
        keeps=["W", "X"],
    ),
]
