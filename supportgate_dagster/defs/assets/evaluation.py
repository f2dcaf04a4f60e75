"""Metrics with intervals, paired comparisons, and where the errors are."""

import dagster as dg

from supportgate_dagster.defs import sources
from supportgate_dagster.defs.resources import BrandResource, BuildResource
from supportgate_dagster.defs.tracking import tracked
from supportgate_dagster.evaluation.tables import ANSWERS, evaluate
from supportgate_dagster.judgements.reviews import Reviews
from supportgate_dagster.storage.build import Output


@dg.asset(deps=(*ANSWERS, "decisions", "replies"))
@tracked(
    sources=sources.agent("wrong_intent_is_unsafe") | sources.REVIEWS,
    applies=lambda brand: brand.has_labels,
    incremental=True,
)
def bootstrap_metrics(brand: BrandResource, build: BuildResource) -> Output:
    """One row is a metric of one system on the scored messages, with its 95% interval. `traffic_*` use the
    random messages alone. The part `comparisons` has paired differences, and `breakdown` each intent's F1."""
    rows, parts, facts = evaluate(build, Reviews(brand.reviews), brand.settings.agent.wrong_intent_is_unsafe)
    macro_f1 = rows[rows.metric == "intent_macro_f1"].dropna(subset="value")
    return Output(rows, parts, facts=facts, plot=macro_f1.set_index("system").value.to_dict())
