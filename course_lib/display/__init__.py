"""Figures and live labs: arrays in, pictures out.

A Panel is a list of marks. `figure` draws panels with matplotlib, and `lab` on a canvas.
"""

from course_lib.display.charts import heat_map, images, landscape, loss_curves, surface, sweep_map
from course_lib.display.live.controls import Choice, LogSlider, Point, Slider
from course_lib.display.live.explore import explore
from course_lib.display.live.lab import lab
from course_lib.display.panel import Panel, figure
from course_lib.display.text import show_source, table
