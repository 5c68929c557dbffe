"""The student's process: it defines answers, calls them on cases, and reports plain data.

It is given inputs only, and never an expected output.
"""

import ast
import builtins
import os
import random
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from typing import IO, Any

import numpy as np

import course_lib
from course_lib.checking.observe import observe
from course_lib.checking.plain import dumps, loads, plain
from course_tools.running.statements import Program

NOT_DRAWN = ("matplotlib", "seaborn", "plotly", "ipywidgets", "google", "course_lib.display")


class Inert(MetaPathFinder, Loader):
    """Stands for plots, widgets and checks: whatever is done to it does nothing."""

    __path__: list[str] = []
    __all__: list[str] = []

    def __call__(self, *arguments: Any, **options: Any) -> "Inert":
        return self

    __getattr__ = __getitem__ = __setitem__ = __enter__ = __call__

    def __exit__(self, *error: Any) -> None:
        pass

    def __iter__(self) -> Any:
        return iter((self, self))

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        drawn = any(f"{name}.".startswith(f"{package}.") for package in NOT_DRAWN)
        return ModuleSpec(name, self, is_package=True) if drawn else None

    def create_module(self, spec: ModuleSpec) -> Any:
        return Inert()

    def exec_module(self, module: Any) -> None:
        pass


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    def send(**message: Any) -> None:
        replies.write(dumps(message).encode() + b"\n")
        replies.flush()

    def ask(*arguments: Any, **named: Any) -> Any:
        send(ask=plain(arguments), named=plain(named))
        if "error" in (reply := loads(requests.readline())):
            raise RuntimeError(reply["error"])
        return reply["value"]

    silence = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(silence, stream)
    sys.meta_path.insert(0, inert := Inert())
    vars(course_lib).update(check=inert, explore=inert)
    vars(builtins).update(display=inert, get_ipython=inert, input=lambda *_: "")

    job = loads(requests.readline())
    program, answer = Program(job["cells"], job["stubs"]), None
    send(ready=True)
    for line in requests:
        request = loads(line)
        if "case" in request:
            assert answer is not None
            send(seen=observe(answer, request["case"], ask))
            continue
        name, plans = request["define"], program.plans(request["define"])
        steps = [i for i in plans[request["plan"]] if i not in request["skip"]] if plans else []
        answer, trouble = define(program, name, steps, send)
        broken = program.broken.get(name)
        send(defined=answer is not None, plans=len(plans), broken=broken, **trouble)


def define(program: Program, name: str, steps: list[int], send: Any) -> tuple[Any, dict[str, Any]]:
    """The last function to be given the name, the student's own before the library's.

    Beside it are any `error` in defining it, and a `missing` module that it needs.
    """
    namespace: dict[str, Any] = dict(__name__="__main__", np=np, course_lib=course_lib)
    found: dict[tuple[bool, int], Any] = {}
    trouble: dict[str, Any] = {}
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002 (an answer may draw from it, and must repeat)
    for _ in range(3):  # cells out of order: what fails may work once the others have run
        failed = []
        for index in steps:
            statement = program.statements[index]
            before = {n: namespace[n] for n in statement.binds if callable(namespace.get(n))}
            send(running=index)
            try:
                exec(compile(ast.Module([statement.node], []), statement.file, "exec"), namespace)
            except BaseException as raised:
                failed += [index] * isinstance(raised, NameError)
                if name in statement.binds:
                    trouble["error"] = type(raised).__name__
                if isinstance(raised, ModuleNotFoundError):
                    trouble["missing"] = raised.name
            value = namespace.get(name)
            if callable(value) and value is not before.get(name) and name in statement.binds:
                own = not str(getattr(value, "__module__", "")).startswith("course_lib")
                found[own, index] = value
            if name in before and not callable(value):  # such as `momentum = 0.9` further down
                namespace[name] = before[name]
        steps = failed
    return found[max(found)] if found else None, trouble
