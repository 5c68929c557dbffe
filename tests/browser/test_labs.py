import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.both import until
from tests.browser.jupyter import (
    course_lab,
    open_notebook,
    run_all,
    switch_to,
    watched_page,
    write_notebook,
)

CELL = """
import time
from course_lib import Quadratic, explore, gd

def fussy(f, w, *, lr=0.01):
    time.sleep(0.001)
    assert lr < 0.5, "<b>too bold</b>"
    return dict(w=w - lr * f.grad(w) / 2)

explore([fussy, gd], Quadratic(), [-4, 1], steps=40, lr=0.01)
"""
FINE = """
from course_lib.display import Panel, Slider, lab
lab(
    lambda k, **_: Panel().line([0, 1], [0, k], "solid", marker="").guide([0, 1], [1, 0], "dashed"),
    k=Slider("k", 0, 0, 160, steps=160),
    **{name: Slider(name, 0, 0, 1) for name in "abc"},
)
"""
GD_BLUE = (0x1B, 0x7F, 0xC4)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    top = tmp_path_factory.mktemp("lab")
    with course_lab(top) as address:
        write_notebook(top / "course/race.ipynb", CELL)
        write_notebook(top / "course/fine.ipynb", FINE)
        yield address


@pytest.fixture(scope="module")
def opened(browser, server):
    page = watched_page(browser, device_scale_factor=2)
    open_notebook(page, server, "race.ipynb")
    yield page
    page.close()


@pytest.fixture
def page(opened):
    run_all(opened)
    expect(opened.locator(".course-lab[data-move='1']")).to_be_visible()
    yield opened
    assert opened.complaints == []


def pixels(page, colour):
    """Where on the map this colour is, as (x, y) in CSS pixels."""
    found = page.locator(".course-lab canvas").first.evaluate(
        """(canvas, colour) => {
          const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
          const found = [];
          for (let i = 0; i < data.length; i += 4)
            if (data[i + 3] > 200 && colour.every((c, k) => Math.abs(data[i + k] - c) < 9))
              found.push([(i / 4) % canvas.width, Math.floor(i / 4 / canvas.width)]);
          return found;
        }""",
        colour,
    )
    return np.reshape(found, (-1, 2)) / 2


def answered(page, action):
    lab = page.locator(".course-lab")
    before = lab.get_attribute("data-move")
    action()
    expect(lab).not_to_have_attribute("data-move", before)


def rate(page):
    return page.get_by_role("slider", name="lr", exact=True)


def test_a_higher_rate_draws_a_longer_path(page):
    before = pixels(page, GD_BLUE)[:, 0].max()
    for _ in range(8):
        answered(page, lambda: rate(page).press("ArrowRight"))
    assert pixels(page, GD_BLUE)[:, 0].max() > before + 30


def test_the_start_follows_the_mouse_and_the_keys(page):
    canvas = page.locator(".course-lab canvas").first
    answered(page, lambda: canvas.click(position=dict(x=150, y=60)))
    box = canvas.bounding_box()
    page.mouse.down()
    answered(page, lambda: page.mouse.move(box["x"] + 120, box["y"] + 200))
    answered(page, page.mouse.up)
    path = pixels(page, GD_BLUE)
    assert abs(path[:, 0].min() - 120) < 5 and abs(path[:, 1].max() - 200) < 5
    answered(page, lambda: canvas.press("ArrowLeft"))
    assert pixels(page, GD_BLUE)[:, 0].min() == pytest.approx(path[:, 0].min() - 6, abs=1.5)


def test_playing_stepping_and_hiding_need_no_kernel(page):
    whole, lab = len(pixels(page, GD_BLUE)), page.locator(".course-lab")
    lab.get_by_role("slider", name="Step").fill("0")
    lab.get_by_role("button", name="Next").click()
    expect(lab.locator(".player output")).to_have_text("step 1")
    assert 0 < len(pixels(page, GD_BLUE)) < whole / 2
    lab.get_by_role("button", name="Play").click()
    expect(lab.locator(".player output")).to_have_text("step 40")
    assert len(pixels(page, GD_BLUE)) == whole
    lab.get_by_role("button", name="GD").click()
    assert len(pixels(page, GD_BLUE)) == 0 and lab.get_attribute("data-move") == "1"


def test_a_fast_drag_ends_on_its_last_value_and_errors_stay_text(page):
    rate(page).evaluate(
        """(slider) => { for (let k = 0; k <= slider.max; k++) {
             slider.value = k; slider.dispatchEvent(new Event("input")); } }"""
    )
    lab = page.locator(".course-lab")
    expect(lab.locator(".message")).to_contain_text("AssertionError: <b>too bold</b>")
    expect(lab.get_by_role("button", name="GD (diverged)")).to_be_visible()
    assert lab.get_attribute("data-move") == "3", "the first value and the last, and none between"
    answered(page, lambda: rate(page).press("Home"))
    expect(lab.locator(".message")).to_be_empty()


def brightness(page):
    """Of the map near the bottom of the valley, and high on its wall."""
    return page.locator(".course-lab canvas").first.evaluate(
        """(canvas) => [0.42, 0.11].map((y) => {
          const { data } = canvas.getContext("2d").getImageData(
            0.8 * canvas.width, y * canvas.height, 30, 15);
          return data.filter((_, i) => i % 4 === 1).sort()[225];
        })"""
    )


def test_a_map_pans_and_zooms_and_comes_back(page):
    lab, canvas = page.locator(".course-lab"), page.locator(".course-lab canvas").first
    before, box = pixels(page, GD_BLUE), canvas.bounding_box()
    page.mouse.move(box["x"] + 250, box["y"] + 200)
    page.mouse.down()
    answered(page, lambda: page.mouse.move(box["x"] + 290, box["y"] + 210))
    page.mouse.up()
    assert pixels(page, GD_BLUE).mean(0) - before.mean(0) == pytest.approx([40, 10], abs=1.5)

    wheel = """(canvas, ctrlKey) => canvas.dispatchEvent(
        new WheelEvent("wheel", { deltaY: 50, ctrlKey, cancelable: true }))"""
    assert canvas.evaluate(wheel, False), "the page may scroll"
    answered(page, lambda: canvas.evaluate(wheel, True))
    answered(page, lab.get_by_role("button", name="Zoom out").click)
    assert np.ptp(pixels(page, GD_BLUE)[:, 1]) < 0.7 * np.ptp(before[:, 1])
    answered(page, lab.get_by_role("button", name="Fit").click)
    assert np.array_equal(pixels(page, GD_BLUE), before)


def test_jupyters_shortcuts_work_in_a_lab_and_plain_keys_stay_there(page):
    page.evaluate(
        "window.ran = []; jupyterapp.commands.commandExecuted.connect((_, c) => ran.push(c.id))"
    )
    for target in rate(page), page.locator(".course-lab canvas").first:
        page.evaluate("ran = []")
        for key in "ArrowUp", "ArrowDown", "x", "Control+s":
            target.press(key)
        page.wait_for_function("ran.includes('docmanager:save')")
        assert not [name for name in page.evaluate("ran") if name.startswith("notebook:")]
    page.keyboard.press("Escape")
    expect(page.locator(".jp-Cell:has(.course-lab)")).to_be_focused()
    rate(page).press("Shift+Enter")
    expect(page.locator(".course-lab")).to_have_attribute("data-move", "1")


def test_sharp_narrow_and_dark(page):
    canvas = page.locator(".course-lab canvas").first
    assert canvas.evaluate("c => c.width / c.clientWidth") == 2
    low, high = brightness(page)
    assert low > high + 20
    page.set_viewport_size(dict(width=520, height=900))
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(
        "getComputedStyle(document.querySelector('.course-lab')).color.includes('255')"
    )
    page.wait_for_function(
        "c => c.clientWidth < 520 && Math.abs(c.width - 2 * c.clientWidth) < 2",
        arg=canvas.element_handle(),
    )
    until(lambda: brightness(page)[0] < high)  # the lab looks at the theme only now and then
    dark_low, dark_high = brightness(page)
    assert high > dark_low > dark_high + 15
    assert page.locator(".course-lab").evaluate("lab => lab.scrollWidth <= lab.clientWidth")


def test_full_screen_magnifies_a_lab_and_gives_it_back(page):
    page.set_viewport_size(dict(width=1280, height=1000))  # an earlier test leaves it narrow
    canvas, slider = page.locator(".course-lab canvas").first, page.get_by_label("lr", exact=True)
    scale = "c => c.getBoundingClientRect().width / c.offsetWidth"
    page.get_by_role("button", name="Full screen").click()
    page.wait_for_function(f"c => ({scale})(c) > 1.4", arg=canvas.element_handle())
    answered(page, lambda: slider.press("ArrowRight"))
    page.get_by_role("button", name="Leave full screen").click()
    page.wait_for_function(f"c => ({scale})(c) < 1.01", arg=canvas.element_handle())
    answered(page, lambda: slider.press("ArrowLeft"))


@pytest.fixture(scope="module")
def plain(browser, server):
    """A screen of one pixel to the pixel, at the address that `course lab` opens."""
    page = watched_page(browser)
    page.goto(f"{server}/?token=test")
    expect(page.get_by_role("heading", name="00 · Start here").first).to_be_visible()
    yield page
    page.close()


def test_the_start_page_opens_and_shows_a_picture_before_it_is_run(plain):
    expect(plain.locator(".jp-OutputArea img").first).to_be_visible()
    assert plain.locator(".jp-OutputArea img").count() == 2


def test_the_mouse_reaches_every_notch(plain):
    page = plain
    page.evaluate("jupyterapp.shell.collapseLeft()")
    switch_to(page, "fine.ipynb")
    run_all(page)
    slider = page.get_by_role("slider", name="k", exact=True)
    box = slider.bounding_box()
    slider.evaluate("s => s.addEventListener('input', () => (window.seen ??= []).push(+s.value))")
    page.mouse.move(box["x"] + 40, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 70, box["y"] + box["height"] / 2, steps=30)
    reached = sorted(set(page.evaluate("seen")))
    assert len(reached) > 10 and set(np.diff(reached)) == {1}

    # Across the middle of each sign in the legend: is there a gap in the line?
    gaps = page.locator(".course-lab .sign").evaluate_all(
        """(signs) => Promise.all(signs.map(async (sign) => {
          const image = new Image();
          image.src = sign.style.backgroundImage.slice(5, -2);
          await image.decode();
          const pen = new OffscreenCanvas(78, 48).getContext("2d");
          pen.drawImage(image, 0, 0);
          return pen.getImageData(6, 24, 64, 1).data.some((v, i) => i % 4 === 3 && !v);
        }))"""
    )
    assert gaps == [False, True]
