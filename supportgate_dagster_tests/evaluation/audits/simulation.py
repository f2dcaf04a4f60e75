"""Made-up labels and traffic, sound or spoiled in a known way."""

import numpy as np
import pandas as pd
from scipy.special import softmax

INTENTS = [f"intent_{n}" for n in range(8)]


def labelled(seed, rows=200, spoiled=slice(0), by_intent=False):
    """Golden rows, a model's probabilities, and which labels are wrong. Some intents are far harder."""
    generator = np.random.default_rng(seed)
    truth = generator.integers(len(INTENTS), size=rows)
    truth = np.sort(truth) if by_intent else truth
    ease = np.linspace(0.3, 3.5, len(INTENTS))
    scores = generator.normal(size=(rows, len(INTENTS))) + np.eye(len(INTENTS))[truth] * ease
    labels = truth.copy()
    labels[spoiled] = generator.integers(len(INTENTS), size=len(labels[spoiled]))
    golden = pd.DataFrame({"id": [f"m{n}" for n in range(rows)], "intent": np.array(INTENTS)[labels]})
    golden = golden.assign(
        row=golden.index, file_row=golden.index + 2, text="", labelled_by=None, role="train", random=True
    )
    return golden, softmax(2 * scores, axis=1), labels != truth


def traffic(seed, labels, recent, new_share=0.0):
    """Vectors of labelled messages and then of recent ones, of which a share is on a new topic."""
    generator = np.random.default_rng(seed)
    topics = generator.integers(6, size=labels + recent)
    topics[labels : labels + round(new_share * recent)] = 6
    return np.eye(7)[topics] + generator.normal(0, 0.2, (len(topics), 7))
