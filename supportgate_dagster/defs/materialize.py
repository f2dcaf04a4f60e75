"""Builds one asset of one brand, and records what it was built from."""

from supportgate_dagster.core.progress import log
from supportgate_dagster.defs.brand_asset import BrandAsset, Step
from supportgate_dagster.defs.catalog import catalog
from supportgate_dagster.defs.staleness import current_inputs
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.store.build import Build, Manifest, Output
from supportgate_dagster.store.files import fingerprint


def materialize(asset: BrandAsset, brand: Brand, run: str) -> tuple[Output | None, Manifest | None]:
    """No manifest where the asset does not apply to this brand, and no output where this run has built it
    already, since a queue may deliver a step twice."""
    build = Build(brand.home.build_folder(brand.name))
    # On a fleet the launcher holds the brand's lock for the whole run, from another process.
    with brand.home.lock(f"{brand.name}.{asset.name}" if brand.home.fleet else brand.name):
        if not asset.applies(brand):
            build.discard(asset.name)
            return None, None
        if (built := build.manifest(asset.name)) and built.run == run:
            return None, built
        log.info("%s: building %s", brand.name, asset.name)
        applying = {name: catalog()[name].applies(brand) for name in asset.deps}
        parents = {name: build.require(name) for name in asset.deps if applying[name]}
        # Taken before the work, so that a file edited meanwhile leaves the asset stale.
        inputs = current_inputs(asset, brand, parents)
        version = fingerprint([asset.name, inputs])
        output = asset.compute(Step(brand, Build(build.root, applying), version))
        return output, build.save(asset.name, output, version, inputs, run)


def discard_inapplicable(brand: Brand) -> None:
    """Remove outputs that the brand has outgrown, such as metrics once its labels are gone."""
    build = Build(brand.home.build_folder(brand.name))
    for name, asset in catalog().items():
        if not asset.applies(brand) and build.has(name):
            build.discard(name)
