"""Intents learned from English labels alone, tested in each of xSID's languages.

    python -m benchmarks.languages --data DIR --encoder local:MODEL

Five folds. A request, its copies and its translations are in one fold, so no tested one was seen before.
"""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold
from upath import UPath

from supportgate_dagster.agent.learning.classifier import Classifier
from supportgate_dagster.core.settings.brand import EMBEDDED, ModelSettings
from supportgate_dagster.models.roles import Models


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds xsid/messages.csv")
    parser.add_argument("--encoder", default=EMBEDDED)
    parser.add_argument("--cache", type=UPath, help="a cache folder, to save embedding the texts again")
    options = parser.parse_args()

    rows = pd.read_csv(options.data / "xsid" / "messages.csv")
    rows["request"] = rows.groupby("language").cumcount()  # each language lists them in the same order
    english = rows[rows.language == "en"]
    models = Models(ModelSettings(encoder=options.encoder), options.cache)
    folds = GroupKFold(5, shuffle=True, random_state=0)
    for train, test in folds.split(english, groups=english.text.str.casefold()):
        classifier = Classifier(models).fit(english.text.iloc[train], english.intent.iloc[train])
        held_out = rows.request.isin(test)
        rows.loc[held_out, "predicted"] = classifier.predict(rows.text[held_out])

    scores = pd.DataFrame(
        {
            language: {
                "accuracy": (part.intent == part.predicted).mean(),
                "macro-F1": f1_score(part.intent, part.predicted, average="macro"),
            }
            for language, part in rows.groupby("language", sort=False)
        }
    )
    print(scores.assign(others=scores.drop(columns="en").mean(axis=1)).round(3))


if __name__ == "__main__":
    main()
