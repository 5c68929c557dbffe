"""python -m tests.benchmarks [TOPIC …] prints the tables of docs/performance.md."""

import compileall
import os
import platform
import sys
from importlib import import_module
from time import perf_counter

from course_lib.locations import PACKAGE

TOPICS = (
    "training",
    "backpropagation",
    "labs",
    "book",
    "feedback",
    "grading",
    "marking",
    "likeness",
    "everyday",
)

# As pip does for the peers. In a checkout, every process might otherwise compile it all again.
for package in (PACKAGE, PACKAGE.with_name("course_tools")):
    compileall.compile_dir(package, quiet=1)
print(
    platform.system(),
    platform.machine(),
    f"{os.cpu_count()} cores, Python",
    platform.python_version(),
)
for topic in sys.argv[1:] or TOPICS:
    began = perf_counter()
    print(f"\n### {topic.title()}\n\n| work | ours | peer | theirs | speed-up | note |")
    print(f"{'|---' * 6}|", flush=True)
    for row in import_module(f"tests.benchmarks.{topic}").rows():
        print(row, flush=True)
    print(f"\nThis table took {perf_counter() - began:.0f} s.")
