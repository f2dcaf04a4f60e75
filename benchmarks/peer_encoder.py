"""Times sentence-transformers on the same model as the embedded encoder.

It runs as a script in a process of its own, so that PyTorch's threads and memory stay apart from ours.
`make benchmark` installs it with the `local` extra.
"""

import json
import subprocess
import sys
import time
from collections.abc import Sequence

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def peer_seconds(texts: Sequence[str]) -> float:
    """The time to embed the texts with a warm model: no import and no loading is counted."""
    done = subprocess.run(
        [sys.executable, __file__],
        input=json.dumps(list(texts)),
        text=True,
        stdout=subprocess.PIPE,
        check=True,
    )
    return float(done.stdout)


if __name__ == "__main__":
    from sentence_transformers import SentenceTransformer

    given, model = json.load(sys.stdin), SentenceTransformer(MODEL, device="cpu")
    model.encode(given[:64])
    started = time.perf_counter()
    model.encode(given)
    print(time.perf_counter() - started)
