"""A home's assets, parents first: those of `defs/assets` and those of its `extensions.py`."""

import importlib
import inspect
import pkgutil
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from graphlib import CycleError, TopologicalSorter
from types import ModuleType, NoneType
from typing import Any, get_args, get_type_hints

import dagster as dg

from supportgate_dagster.core.code_version import code_version
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.defs import assets
from supportgate_dagster.defs.internals import function_of, input_keys
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.returned import declared_checks
from supportgate_dagster.defs.tracking import tracked
from supportgate_dagster.evaluation.gates import GATES
from supportgate_dagster.home.brand import Brand, Home
from supportgate_dagster.home.extensions import FILE, load_extensions
from supportgate_dagster.storage.build import OWNERS


@dataclass(frozen=True)
class BrandAsset:
    """An asset, or a team's check of one, as it runs for one brand at a time."""

    name: str
    definition: dg.AssetsDefinition
    function: Callable[..., Any]
    types: Mapping[str, Any]  # of the function's arguments
    arguments: Mapping[str, str]  # those that take a parent or a part of one, and that name
    deps: tuple[str, ...]
    group: str
    code_version: str
    tracking: tracked
    # Its own, and those of the parents that it needs.
    conditions: frozenset[Callable[[Brand], bool]] = frozenset()
    checks: tuple["BrandAsset", ...] = ()  # the team's blocking checks, where this asset enforces them

    @property
    def heavy(self) -> bool:
        return CALLS_MODELS.items() <= self.definition.op.tags.items()

    @property
    def checked(self) -> str:
        """The asset that a check is declared on."""
        return next(iter(self.definition.check_specs)).asset_key.to_user_string()

    def applies(self, brand: Brand) -> bool:
        return all(condition(brand) for condition in self.conditions)


def catalog(home: Home | None = None) -> dict[str, BrandAsset]:
    return _extended(load_extensions(home.root)) if home else _built_in()


def lineage(name: str, graph: Mapping[str, BrandAsset] | None = None) -> set[str]:
    """An asset and all that is upstream of it."""
    names, waiting = set(), [name]
    while waiting:
        if (current := waiting.pop()) not in names:
            names.add(current)
            waiting.extend((graph or catalog())[current].deps)
    return names


def definitions_in(module: ModuleType) -> list[dg.AssetsDefinition]:
    """Those with a name, and those in a list, as a factory makes them."""
    values = [
        each
        for value in vars(module).values()
        for each in (value if isinstance(value, list | tuple) else [value])
    ]
    return list({id(each): each for each in values if isinstance(each, dg.AssetsDefinition)}.values())


def is_per_brand(definition: dg.AssetsDefinition) -> bool:
    """One plain asset, or one check, with no partitions of its own."""
    single = len(definition.keys or list(definition.check_specs)) == 1
    return single and definition.partitions_def is None and function_of(definition) is not None


def team_checks(module: ModuleType, graph: Mapping[str, BrandAsset]) -> list[BrandAsset]:
    found = [
        _describe(check, "extensions", module.__version__)
        for each in filter(is_per_brand, definitions_in(module))
        for check in (declared_checks(each) if each.keys else [each])
    ]
    # Dagster lets checks of two assets share a name. As gates, one's result would replace the other's.
    names = Counter([*(check.name for check in found), *(gate.name for gate in GATES)])
    found = [
        replace(each, name=f"{each.checked}_{each.name}") if names[each.name] > 1 else each for each in found
    ]
    return [_with_conditions(check, graph) for check in found]


@cache
def _built_in() -> dict[str, BrandAsset]:
    names = [module.name for module in pkgutil.iter_modules(assets.__path__)]
    modules = {name: importlib.import_module(f"{assets.__name__}.{name}") for name in names}
    return _ordered(
        _describe(definition, group, code_version(module.__name__))
        for group, module in modules.items()
        for definition in definitions_in(module)
    )


@lru_cache(maxsize=8)
def _extended(module: ModuleType) -> dict[str, BrandAsset]:
    found = [each for each in definitions_in(module) if is_per_brand(each) and each.keys]
    own = [_describe(each, "extensions", module.__version__) for each in found]
    if taken := [asset.name for asset in own if asset.name in _built_in()]:
        raise InputError(f"{FILE}: supportgate has an asset called {taken[0]}. Choose another name.")
    graph = _ordered([*_built_in().values(), *own])
    for check in team_checks(module, graph):
        if next(iter(check.definition.check_specs)).blocking:
            _enforce(check, graph)
    for spec in (
        spec for each in definitions_in(module) if not is_per_brand(each) for spec in each.check_specs
    ):
        if spec.blocking and spec.asset_key.to_user_string() in graph:
            raise InputError(
                f"{FILE}: {spec.name} would not stop a release. Write it as a plain @dg.asset_check, "
                "with no partitions."
            )
    return _ordered(graph.values())


def _enforce(check: BrandAsset, graph: dict[str, BrandAsset]) -> None:
    """A blocking check is a gate. Only `release` comes late enough for one that follows the gates."""
    after_release = {parent for parent in check.deps if "release" in lineage(parent, graph)}
    if late := sorted(after_release & {*check.arguments.values()} or after_release - {"release"}):
        raise InputError(
            f"{FILE}: {check.name} cannot stop a release, since {late[0]} exists only once that is made. "
            "Check `candidate`, which is what would be released, or remove blocking=True."
        )
    enforcer = graph["release" if any("gates" in lineage(each, graph) for each in check.deps) else "gates"]
    deps = (*enforcer.deps, *sorted({*check.deps} - after_release))
    graph[enforcer.name] = replace(enforcer, deps=deps, checks=(*enforcer.checks, check))


def _describe(definition: dg.AssetsDefinition, group: str, version: str) -> BrandAsset:
    function = function_of(definition)
    assert function is not None
    parameters, keys = inspect.signature(function).parameters, input_keys(definition)
    arguments = {name: key.to_user_string() for name, key in keys.items() if name in parameters}
    if definition.keys:
        spec = definition.get_asset_spec()
        name, deps = spec.key.to_user_string(), [dep.asset_key.to_user_string() for dep in spec.deps]
        group = group if spec.group_name in (None, "default") else spec.group_name
    else:
        [check] = definition.check_specs
        name, deps = check.name, [key.to_user_string() for key in (check.asset_key, *keys.values())]
    if "/" in name or "config" in parameters:
        raise InputError(
            f"{FILE}: {name} is built for each brand, so it can have no key prefix and no config."
        )
    deps = [OWNERS.get(parent, parent) for parent in deps]
    types = dict.fromkeys(parameters) | get_type_hints(function)
    tracking = getattr(function, "tracked", tracked())
    return BrandAsset(
        name, definition, function, types, arguments, tuple(sorted(set(deps))), group, version, tracking
    )


def _ordered(found: Iterable[BrandAsset]) -> dict[str, BrandAsset]:
    by_name = {asset.name: asset for asset in found}
    graph: dict[str, BrandAsset] = {}
    try:
        order = list(TopologicalSorter({name: each.deps for name, each in by_name.items()}).static_order())
    except CycleError as error:
        raise InputError(f"{FILE}: these assets wait for one another: {', '.join(error.args[1])}.") from error
    for name in filter(by_name.__contains__, order):
        graph[name] = _with_conditions(by_name[name], graph)
    return graph


def _with_conditions(asset: BrandAsset, graph: Mapping[str, BrandAsset]) -> BrandAsset:
    """An asset applies only where it has every parent that it takes as an argument without `| None`."""
    if unknown := [name for name in asset.deps if name not in graph]:
        raise InputError(
            f"{FILE}: {asset.name} reads '{unknown[0]}', which is no asset that is built by brand."
        )
    needed = [
        OWNERS.get(parent, parent)
        for name, parent in asset.arguments.items()
        if NoneType not in get_args(asset.types[name])
    ]
    own = frozenset(filter(None, [asset.tracking.applies]))
    return replace(asset, conditions=own.union(*(graph[parent].conditions for parent in needed)))
