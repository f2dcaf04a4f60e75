"""Every declared asset, parents first."""

import importlib
import pkgutil
from functools import cache
from graphlib import TopologicalSorter

from supportgate_dagster.defs import assets
from supportgate_dagster.defs.brand_asset import BrandAsset


@cache
def catalog() -> dict[str, BrandAsset]:
    modules = [
        importlib.import_module(module.name)
        for module in pkgutil.iter_modules(assets.__path__, f"{assets.__name__}.")
    ]
    found = {
        value.name: value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, BrandAsset)
    }
    order = TopologicalSorter({name: asset.deps for name, asset in found.items()}).static_order()
    return {name: found[name] for name in order}


def lineage(name: str) -> set[str]:
    """An asset and all that is upstream of it."""
    names, waiting = set(), [name]
    while waiting:
        if (current := waiting.pop()) not in names:
            names.add(current)
            waiting.extend(catalog()[current].deps)
    return names
