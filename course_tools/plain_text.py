"""Plain data and records as the JSON that `course_lib.checking.plain.loads` reads."""

import json
from base64 import b64encode
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from course_lib.checking.plain import DTYPES


def dumps(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, default=_encode, indent=indent)


def _encode(value: Any) -> Any:
    if is_dataclass(value):
        return vars(value)
    if isinstance(value, np.generic):
        return value.item()
    data = b64encode(value.astype(DTYPES[value.dtype.kind]).tobytes()).decode()
    return {"$array": f"{value.dtype.kind} {'x'.join(map(str, value.shape))} {data}"}
