"""The embedded encoder beside sentence-transformers with the same model, on real tweets.

    python -m benchmarks.embedding --data DIR

Each side has every core, a warm model and no cache. They take turns, so that other load on the machine falls
on both, and each is shown at its best round.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from tabulate import tabulate

from benchmarks.peer_encoder import peer_seconds
from supportgate_dagster.models.encoder import Encoder
from supportgate_dagster.models.minilm import MiniLM

ALONE = 100  # texts that are also embedded in a call of their own


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds twcs/slice.csv.gz")
    parser.add_argument("--texts", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    tweets = pd.read_csv(options.data / "twcs" / "slice.csv.gz").text.drop_duplicates()
    texts = tweets.sample(options.texts, random_state=0).tolist()
    model = MiniLM()
    alone = np.vstack([Encoder(model, cache=None).encode([text]) for text in texts[:ALONE]])

    ours, peers = [], []
    for _ in range(options.rounds):
        started = time.perf_counter()
        vectors = Encoder(model, cache=None).encode(texts)  # a new encoder remembers no text
        ours.append(time.perf_counter() - started)
        peers.append(peer_seconds(texts))

    rows = [("supportgate", len(texts) / min(ours)), ("sentence-transformers", len(texts) / min(peers))]
    print(tabulate(rows, ["", "tweets/s"], floatfmt=".0f"))
    print(f"\nRatio: {min(peers) / min(ours):.2f}")
    print(f"Largest change in a vector, alone against in a batch: {np.abs(vectors[:ALONE] - alone).max():g}")


if __name__ == "__main__":
    main()
