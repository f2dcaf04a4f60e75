"""The classifier's time and peak memory with 30,000 labels against 3,000, from an empty cache.

    python -m benchmarks.label_growth --data DIR

The labels are BANKING77's, with one word dropped from each repeat, so they show cost and not quality.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from upath import UPath

from benchmarks.memory import peak_megabytes
from supportgate_dagster.agent.learning.cross_fitting import cross_fit
from supportgate_dagster.agent.learning.texts import featurize
from supportgate_dagster.core.settings.brand import AgentSettings, ModelSettings
from supportgate_dagster.core.settings.intents import Intent
from supportgate_dagster.models.roles import Models


def labels(data: Path, count: int) -> pd.DataFrame:
    rows = pd.read_csv(data / "banking77" / "golden.csv").sample(frac=1, random_state=0)
    repeat, group = np.divmod(np.arange(count), len(rows))
    rows = rows.iloc[group].reset_index(drop=True)
    words = rows.text.str.split()
    texts = [" ".join(own[:at] + own[at + 1 :] if at else own) for own, at in zip(words, repeat, strict=True)]
    return rows.assign(
        text=texts, context="[]", role="train", group=group, fold=group % 5, should_escalate=None
    )


def measure(data: Path, count: int) -> dict[str, float]:
    rows = labels(data, count)
    with tempfile.TemporaryDirectory() as folder:
        models, started = Models(ModelSettings(), UPath(folder)), time.process_time()
        featurize(rows.text, models.encoder)
        embedded = time.process_time()
        cross_fit(dict.fromkeys(rows.intent, Intent()), rows, None, AgentSettings(), models)
    return {
        "embedding, CPU s": embedded - started,
        "cross-fitting, CPU s": time.process_time() - embedded,
        "both, CPU s": time.process_time() - started,
        "peak memory, MB": peak_megabytes(resource.getrusage(resource.RUSAGE_SELF)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds banking77/golden.csv")
    data, results = parser.parse_args().data, pd.DataFrame()
    for count in (3000, 30_000):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            results[count] = pd.Series(fresh.submit(measure, data, count).result())
    print(results.assign(ratio=results[30_000] / results[3000]).round(1))


if __name__ == "__main__":
    main()
