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
from supportgate_dagster.knowledge.vectors import message_vectors
from supportgate_dagster.release.bundle import candidate_bundle

BRAND, K = "measured", 3
WARM_UP, TIMED, RECALLED = 20, 200, 1000


def timings(agent: Agent, messages: list[Message]) -> np.ndarray:
    """For each message, our milliseconds and the peer's."""
    texts = agent.responder.index.texts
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


def recall(agent: Agent, messages: list[Message]) -> dict[str, float]:
    """The share of what a full comparison of every vector gives that the usual search gives too."""
    index, encoder = agent.responder.index, agent.responder.models.encoder
    queries = message_vectors(messages, encoder)
    intents = [classification.probabilities for classification in agent.assessor.assess(messages, encoder)]
    searches = {
        "nearest vectors": lambda exact: [index.nearest(query, K, exact) for query in queries],
        "evidence": lambda exact: index.search(messages, encoder, K, intents, agent.assessor.affinity, exact),
    }
    shares = {}
    for name, search in searches.items():
        pairs = list(zip(search(False), search(True), strict=True))
        found = sum(len(set(usual) & set(exact)) for usual, exact in pairs)
        shares[name] = found / sum(len(exact) for _, exact in pairs)
    return shares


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
    messages = [Message(text) for text in texts.sample(RECALLED, random_state=0)]

    ours, peer = np.percentile(timings(agent, messages[: WARM_UP + TIMED]), [50, 95], axis=0).T
    print(f"{len(agent.responder.index):,} exchanges in the index; {TIMED} messages timed\n")
    table = pd.DataFrame([ours, peer], ["supportgate", "rank_bm25"], ["p50, ms", "p95, ms"])
    print(table.to_markdown(floatfmt=".1f"))
    print(f"\nRatio of the p50s: {ours[0] / peer[0]:.3f} (target: at most 0.1)")
    for name, share in recall(agent, messages).items():
        print(f"recall@{K} of the {name}, on {RECALLED:,} messages: {share:.4f} (target: at least 0.98)")


if __name__ == "__main__":
    main()
