import io
import math
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from course_lib import (
    Beale,
    Plateau,
    Quadratic,
    Rosenbrock,
    Saddle,
    gd,
    momentum,
    nesterov,
    run,
    sweep,
)
from course_lib.display import (
    Panel,
    figure,
    heat_map,
    landscape,
    loss_curves,
    show_source,
    surface,
    sweep_map,
    table,
)
from course_lib.display.style import LIGHT_THEME, METHODS

pytestmark = pytest.mark.filterwarnings("error")


def awkward(w):
    return np.linalg.norm(w - [3, 0]) ** 2 if w[0] > 0 else 9 - w[0] + np.log(w[1] + 2)


def pixels(*panels):
    return np.asarray(Image.open(io.BytesIO(figure(*panels).png()[0])).convert("RGB"), int)


def count(picture, color):
    return np.all(np.abs(picture - list(bytes.fromhex(color[1:]))) < 20, axis=-1).sum()


def contour_lines(panel):
    (mark,) = (mark for mark in panel.backdrop.marks if mark.kind == "line")
    pieces = np.split(mark.data, np.flatnonzero(np.isnan(mark.data[:, 0])))
    return [piece[1:] for piece in pieces if len(piece) > 1]


def contour_heights(f, panel):
    found = [np.median([f(w) for w in line]) for line in contour_lines(panel)]
    return np.sort(found)


def test_every_kind_of_picture_survives_awkward_input():
    results = [run(gd, awkward, [1, 1], 30, lr=0.1), run(gd, Rosenbrock(), [1, 2], 30, lr=1)]
    swept = sweep(momentum, Quadratic(), [1, 1], 50, dict(lr=[0.01, 0.1, 1], rho=[0, 0.1, 0.9]))
    panels = (
        landscape(awkward, results, r"$\oops$"),
        surface(awkward),
        loss_curves(results),
        sweep_map(swept),
    )
    data, metadata = figure(*panels, alt="Four.")._repr_mimebundle_()
    assert Image.open(io.BytesIO(data["image/png"])).width > metadata["image/png"]["width"]
    assert [mark.text for mark in panels[2].marks] == ["", "diverged"]
    assert panels[2].limits("y")[1] < 1e5


def test_a_long_curve_keeps_its_extremes():
    result = run(gd, Quadratic(), [1, 1], 20_000, lr=lambda t: 0.5 if t == 7777 else 1e-6)
    (curve,) = loss_curves(result).marks
    assert len(curve.data) < 1600 and curve.data[:, 1].max() == result.losses.max()


def test_words():
    assert repr(show_source(gd)).startswith("def gd(f, w, *, lr=0.01):\n")
    assert "&lt;b&gt;" in table(["a"], [["<b>"]])._repr_mimebundle_()["text/html"]


@pytest.mark.parametrize(("f", "gap"), [(Quadratic(), 5), (Plateau(), 0.1), (Saddle(), 0.2)])
def test_contours_are_as_far_apart_as_the_caption_says(f, gap):
    panel = landscape(f)
    assert panel.backdrop.caption == f"contours {gap} apart"
    multiples = contour_heights(f, panel) / gap
    assert np.allclose(multiples, multiples.round(), atol=0.02)
    assert set(np.diff(multiples.round())) <= {0, 1}


@pytest.mark.parametrize("f", [Rosenbrock(), Beale()])
def test_a_wide_range_gets_equal_factors(f):
    panel = landscape(f)
    assert panel.backdrop.caption == "each contour 3× the last"
    assert landscape(f, spacing="even").backdrop.caption.endswith("apart")
    powers = np.log(contour_heights(f, panel)) / np.log(3)
    assert np.allclose(powers, powers.round(), atol=0.1)


@pytest.mark.parametrize("f", [Quadratic(), Rosenbrock(), lambda w: np.cos(w[0]) + w[1] - 1000])
def test_a_label_gives_the_height_where_it_stands(f):
    labels = [mark for mark in landscape(f).backdrop.marks if mark.kind == "level"]
    assert len(labels) >= 3
    for label in labels:
        assert float(label.text.replace("−", "-")) == pytest.approx(f(label.data[0]), rel=0.05)


@pytest.mark.parametrize("shift", [0, -50, 1e4])
@pytest.mark.parametrize("view", [Rosenbrock.view, ((-3, 3), (-2, 5)), ((-1.6, 1.4), (-0.5, 1.6))])
def test_every_island_holds_the_minimum(view, shift):
    for f in Rosenbrock(), lambda w: Rosenbrock()(w) + shift:
        for line in contour_lines(landscape(f, view=view)):
            if np.array_equal(line[0], line[-1]):
                assert np.all(line.min(axis=0) < 1) and np.all(line.max(axis=0) > 1)


def test_a_map_is_blank_where_its_function_is_undefined():
    panel = landscape(lambda w: w[0] - math.log(w[0]) + w[1] ** 2)
    assert "undefined" in panel.backdrop.caption
    assert 0 < np.nanmin(panel.backdrop.marks[0].data[:, 0]) < 0.1
    assert landscape(lambda w: 1.0).backdrop.caption == "level ground"
    with pytest.raises(ValueError, match="unpack"):
        landscape(lambda w: [a for a, b, c in [w]])


def test_paths_that_coincide_can_all_be_seen():
    same = run(gd, Quadratic(), [-4, 1], 200, lr=0.01)
    names = ["gd", "momentum", "nesterov", "adam"]
    for panel in (
        landscape(Quadratic(), dict.fromkeys(names, same)),
        loss_curves(dict.fromkeys(names, same)),
    ):
        above_the_legend = pixels(panel)[:-60]
        assert min(count(above_the_legend, METHODS[name][1]) for name in names) > 150


def test_momentum_and_nesterov_differ_even_in_grey():
    panel = landscape(
        Quadratic(), [run(rule, Quadratic(), [1, 1], 3) for rule in (momentum, nesterov)]
    )
    greys = [
        np.dot(list(bytes.fromhex(mark.color[1:])), [0.3, 0.6, 0.1]) for mark in panel.marks[:2]
    ]
    assert abs(greys[0] - greys[1]) > 80


def test_a_diagram_has_no_axes_and_its_nodes_cover_its_edges():
    left, right = np.array([[0, 0], [0, 1]]), np.array([[2, 0], [2, 1], [2, 2]])
    edges = Panel(axes=False, equal=True).segments(left[:, None], right, color="#FF0000")
    assert np.isfinite(edges.marks[0].data[:, 0]).sum() == 2 * 6
    assert count(pixels(edges), LIGHT_THEME["ink"]) == 0 < count(pixels(edges), "#FF0000")
    covered = edges.copy().circle([1, 1], 2, fill="paper").note(1, 1, "x", "on")
    assert covered.limits("x")[1] > 3 and count(pixels(covered), "#FF0000") == 0


def test_the_window_holds_the_tips_of_arrows_and_the_whole_of_ellipses():
    panel = Panel().arrow([0, 0], [5, 0]).ellipse([0, 0], np.diag([1, 1 / 9]))
    assert panel.limits("x")[1] > 5 and panel.limits("y")[0] < -3


def test_a_heat_map_has_matplotlibs_colours():
    from matplotlib import colormaps

    values = np.append(np.linspace(0, 1, 30), np.nan)[:, None]
    (cells,) = heat_map(range(31), [0], values, "", (0, 1)).backdrop.marks
    expected = colormaps["viridis_r"](values[:30, 0], bytes=True).astype(int)
    assert np.abs(cells.data[0, :30] - expected).max() < 16 and cells.data[0, 30, 3] == 0


def test_nothing_heavy_is_loaded_until_something_is_shown():
    code = """
import sys
from course_lib import *
from course_lib.display import *
images([[0, 1, 1, 0]]), surface(Saddle())
sweep_map(sweep(momentum, Saddle(), [1, 1], 3, dict(lr=[0.1, 0.2], rho=[0, 0.5])))
race = explore([gd, adam], Saddle())
race.answer(dict(positions=dict(lr=3))), race.form(), race.packed()
assert "IPython" not in sys.modules
from IPython.core.interactiveshell import InteractiveShell
InteractiveShell.instance(user_ns=dict(race=race)).run_cell("display(race)").raise_error()
print(*sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "A lab" in printed
    assert not {"matplotlib", "anywidget", "ipywidgets", "PIL"} & set(printed.split())
