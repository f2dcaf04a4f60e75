"""Fitting an Assessor to a brand's intents and labels."""

from typing import Any

import numpy as np
import pandas as pd

from supportgate_dagster.agent.learning.assessor import Assessor
from supportgate_dagster.history.text import plain
from supportgate_dagster.home.intents import Taxonomy


def train(taxonomy: Taxonomy, rows: pd.DataFrame, encoder: Any) -> Assessor:
    names = sorted(taxonomy)
    described = [f"{name.replace('_', ' ')}. {taxonomy[name].description}" for name in names]
    vectors = encoder.encode([*described, *map(plain, rows.text)])
    targets = np.eye(len(names))[[names.index(name) for name in [*names, *rows.intent]]]
    weights = np.linalg.solve(vectors.T @ vectors + np.eye(vectors.shape[1]), vectors.T @ targets)
    sensitive = np.array([taxonomy[name].sensitive for name in names], dtype=float)
    return Assessor(tuple(names), 15 * weights, np.zeros(len(names)), sensitive)
