"""Builds one asset of one brand, and records what it was built from."""

from contextlib import AbstractContextManager, nullcontext

from filelock import FileLock, Timeout

from supportgate_dagster.defs.brand_asset import BrandAsset, Step
from supportgate_dagster.defs.catalog import catalog
from supportgate_dagster.defs.staleness import current_inputs
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.progress import log
from supportgate_dagster.storage.build import Build, Manifest, Output
from supportgate_dagster.storage.files import fingerprint


def materialize(asset: BrandAsset, brand: Brand) -> tuple[Output, Manifest] | None:
    """None where the asset does not apply to this brand."""
    build = Build(brand.home.build_folder(brand.name))
    if not asset.applies(brand):
        build.discard(asset.name)
        return None
    applying = {name: catalog()[name].applies(brand) for name in asset.deps}
    parents = {name: build.require(name) for name in asset.deps if applying[name]}
    # Taken before the work, so that a file edited meanwhile leaves the asset stale.
    inputs = current_inputs(asset, brand, parents)
    version = fingerprint([asset.name, inputs])
    output = asset.compute(Step(brand, Build(build.root, applying), version))
    return output, build.save(asset.name, output, version, inputs)


def discard_inapplicable(brand: Brand) -> None:
    """Remove outputs that the brand has outgrown, such as metrics once its labels are gone."""
    build = Build(brand.home.build_folder(brand.name))
    for name, asset in catalog().items():
        if not asset.applies(brand) and build.has(name):
            build.discard(name)


def brand_lock(brand: Brand) -> AbstractContextManager[object]:
    """Lets one run at a time write a brand's assets. The system frees it when its holder dies."""
    lock = FileLock(brand.home.lock_file(brand.name), is_singleton=True)
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        log.info("%s: waiting for another run of this brand", brand.name)
        return lock.acquire()


def step_lock(brand: Brand) -> AbstractContextManager[object]:
    # On a fleet the launching process holds the lock, and a worker beside it would wait for ever.
    return nullcontext() if brand.home.fleet else brand_lock(brand)
