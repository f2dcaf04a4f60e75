"""Turns each declared asset into a Dagster asset, partitioned by brand."""

import dagster as dg

from supportgate_dagster.defs.brand_asset import BrandAsset
from supportgate_dagster.defs.materialize import materialize, step_lock
from supportgate_dagster.defs.metadata import describe
from supportgate_dagster.defs.resources import HomeResource
from supportgate_dagster.defs.step_context import reporting_to
from supportgate_dagster.progress import log
from supportgate_dagster.storage.build import Build


def dagster_asset(asset: BrandAsset, brands: dg.StaticPartitionsDefinition) -> dg.AssetsDefinition:
    @dg.asset(
        name=asset.name,
        description=asset.description,
        deps=list(asset.deps),
        group_name=asset.group,
        code_version=asset.code_version,
        partitions_def=brands,
    )
    def step(context: dg.AssetExecutionContext, home: HomeResource) -> dg.MaterializeResult[None]:
        with reporting_to(context.log):
            brand = home.brand(context.partition_key, context.run.run_id)
            log.info("%s: building %s", brand.name, asset.name)
            with step_lock(brand):
                built = materialize(asset, brand)
        if built is None:
            # Skipping the output would also skip the children that have other parents.
            return dg.MaterializeResult(metadata={"applies": False}, data_version=dg.DataVersion("none"))
        output, manifest = built
        return dg.MaterializeResult(
            metadata=describe(asset.name, output, Build(brand.home.build_folder(brand.name))),
            data_version=dg.DataVersion(manifest.version),
        )

    return step
