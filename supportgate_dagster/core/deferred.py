"""Libraries that are imported on first use, since most commands need none of them.

Together scikit-learn, LanceDB and ONNX Runtime take about three times as long to import as Dagster, and
`status` or a changed threshold would pay for them on every run.
"""

import importlib
from typing import Any


class _Deferred:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # tools that inspect a module's globals must not set off the import
            raise AttributeError(name)
        return getattr(importlib.import_module(self._module), name)


def deferred(module: str) -> Any:
    """Stands in for the module: `linear_model = deferred("sklearn.linear_model")`."""
    return _Deferred(module)
