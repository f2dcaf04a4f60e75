"""Times sentence-transformers on the same model as the embedded encoder.

It needs another release of `tokenizers` than supportgate does, so it has an environment of its own
(`make benchmark` sets up .venv-peers; PEER_PYTHON names another), in which this file runs as a script.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def peer_seconds(texts: Sequence[str]) -> float:
    """The time to embed the texts with a warm model: no import and no loading is counted."""
    python = os.environ.get("PEER_PYTHON", ".venv-peers/bin/python")
    done = subprocess.run(
        [python, __file__], input=json.dumps(list(texts)), text=True, stdout=subprocess.PIPE, check=True
    )
    return float(done.stdout)


if __name__ == "__main__":
    from sentence_transformers import SentenceTransformer

    given, model = json.load(sys.stdin), SentenceTransformer(MODEL, device="cpu")
    model.encode(given[:64])
    started = time.perf_counter()
    model.encode(given)
    print(time.perf_counter() - started)
