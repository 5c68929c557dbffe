"""Which of a notebook's own names some code uses. It explains a loss, and never decides one."""

import builtins
import dis
import re
from types import CodeType, ModuleType
from typing import Any

GLOBAL = ("LOAD_GLOBAL", "STORE_GLOBAL", "LOAD_NAME", "STORE_NAME")
EVERYTHING = "*"  # what `from module import *`, or `%run`, may set


def own_names(code: CodeType | None, namespace: dict[str, Any]) -> list[str]:
    """Also through the notebook's functions that it calls. What was imported is left out."""
    found: set[str] = set()
    pending = [code] if code else []
    for code in pending:
        pending += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        is_magic = "get_ipython" in code.co_names  # whose code is still text
        if (EVERYTHING,) in code.co_consts or (is_magic and "run" in code.co_consts):
            found.add(EVERYTHING)
        names = {step.argval for step in dis.get_instructions(code) if step.opname in GLOBAL}
        if is_magic:
            names.update(re.findall(r"\w+", " ".join(map(str, code.co_consts))))
        for name in names - found:
            value = namespace.get(name, getattr(builtins, name, None))
            if isinstance(value, ModuleType):
                continue
            if callable(value) and getattr(value, "__module__", "") != "__main__":
                continue
            found.add(name)
            if isinstance(inner := getattr(value, "__code__", None), CodeType):
                pending.append(inner)
    return sorted(found)[:200]
