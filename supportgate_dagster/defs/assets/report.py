"""The report. It reads the gates and not the release, so a failed gate still writes it."""

from supportgate_dagster.defs.brand_asset import Step, brand_asset
from supportgate_dagster.storage.build import Output


@brand_asset(
    code_version="1",
    deps=[
        *("conversations", "clusters", "taxonomy", "golden_set", "systems", "predictions"),
        *("thresholds", "policy", "decisions", "bootstrap_metrics", "comparisons", "breakdown", "gates"),
        *("judge_scores", "judge_validity", "corrected_scores", "ablation", "label_audit", "drift"),
    ],
)
def report(step: Step) -> Output:
    """One row is a line of the summary. The file `html` is the whole report, and opens offline."""
    import html

    import pandas as pd

    from supportgate_dagster.report.ci import markdown_summary
    from supportgate_dagster.report.scorecard import scorecard

    text = scorecard(step.build)
    return Output(
        pd.DataFrame({"line": text.splitlines()}),
        files={
            "html": f'<!doctype html><meta charset="utf-8"><pre>{html.escape(text)}</pre>'.encode(),
            "md": markdown_summary({step.brand.name: step.build}).encode(),
        },
    )
