"""One warm `triage` over 40,000 exchanges, beside one `rank_bm25` query over the same messages.

    python -m benchmarks.triage --data DIR

Each message is a real one of another airline, new to every cache, and is timed once by each in turn. Ours
embeds, classifies, retrieves, drafts, guards and decides; the peer only scores and takes its top three.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from rank_bm25 import BM25Okapi

from benchmarks.drafts import build
from benchmarks.inputs import EXCHANGES, write_messages
from supportgate_dagster.agent.agent import Agent
from supportgate_dagster.core.messages import Message
from supportgate_dagster.home.layout import Home
from supportgate_dagster.release.bundle import candidate_bundle

BRAND, K = "measured", 3
WARM_UP, TIMED = 20, 200


def timings(agent: Agent, messages: list[Message]) -> np.ndarray:
    """For each message, our milliseconds and the peer's."""
    texts = [document.text for document in agent.responder.index.index.documents]
    peer = BM25Okapi([text.lower().split() for text in texts])
    rows = []
    for message in messages:
        started = time.perf_counter()
        [answer] = agent.answer([message])
        between = time.perf_counter()
        peer.get_top_n(message.text.lower().split(), texts, K)
        rows.append((between - started, time.perf_counter() - between))
        if error := answer.prediction.signals.found("model_error"):
            raise SystemExit(error)
    return 1000 * np.array(rows[WARM_UP:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--home", type=Path, help="build here and keep it, to reuse its vectors")
    options = parser.parse_args()
    folder = options.data / "airlines"
    with tempfile.TemporaryDirectory() as scratch:
        home = options.home or Path(scratch)
        home.mkdir(exist_ok=True)
        history = write_messages(options.data, home / f"{BRAND}.csv", EXCHANGES)
        build(home, BRAND, history, folder / "delta_golden.csv", folder / "intents.toml")
        agent = candidate_bundle(Home.locate(home), BRAND).agent()
    texts = pd.read_csv(folder / "american_history.csv.gz").query("role == 'customer'").text.drop_duplicates()
    messages = [Message(text) for text in texts.sample(WARM_UP + TIMED, random_state=0)]

    ours, peer = np.percentile(timings(agent, messages), [50, 95], axis=0).T
    print(f"{len(agent.responder.index):,} exchanges in the index; {TIMED} messages timed\n")
    table = pd.DataFrame([ours, peer], ["supportgate", "rank_bm25"], ["p50, ms", "p95, ms"])
    print(table.to_markdown(floatfmt=".1f"))
    print(f"\nRatio of the p50s: {ours[0] / peer[0]:.3f}")


if __name__ == "__main__":
    main()
