"""Record the README's animation from a real lab: python -m scripts.record_lab"""

import io
import tempfile
from pathlib import Path

from PIL import Image

from course_lib.locations import ROOT
from tests.browser.jupyter import chromium, course_lab, open_notebook, run_all, write_notebook

CELL = """from course_lib import *
rates = {gd: 0.003, momentum: 0.005, adam: 0.2}
explore([gd, momentum, adam], Beale(), [0.7, 1.4], steps=80, lr=rates, show_state=False)"""

with tempfile.TemporaryDirectory() as top, course_lab(Path(top)) as address, chromium() as browser:
    write_notebook(Path(top, "course/race.ipynb"), CELL)
    page, frames = browser.new_page(viewport=dict(width=1000, height=900)), []
    open_notebook(page, address, "race.ipynb")
    run_all(page)
    lab = page.locator(".course-lab")

    def snap():
        page.evaluate("document.activeElement.blur()")
        page.wait_for_timeout(120)
        frames.append(Image.open(io.BytesIO(lab.screenshot())).convert("RGB"))

    for step in [*range(20), *range(20, 81, 3)]:
        lab.get_by_role("slider", name="Step", exact=True).fill(str(step))
        snap()
    for k in range(16):
        lab.locator("canvas").first.click(position=dict(x=152 - 2 * k, y=62 + 2 * k))
        snap()

palette = frames[-1].quantize(255, Image.Quantize.MEDIANCUT)
first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
first.save(ROOT / "docs/lab.gif", save_all=True, append_images=rest, duration=110, loop=0)
