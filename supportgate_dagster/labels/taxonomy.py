"""A brand's intents as a table, and back."""

import json

import pandas as pd

from supportgate_dagster.core.settings.intents import Intent, Taxonomy

COLUMNS = {
    "intent": "string",
    "description": "string",
    "sensitive": "bool",
    "fallback": "bool",
    "keywords": "string",
    "examples": "string",
}


def taxonomy_table(taxonomy: Taxonomy) -> pd.DataFrame:
    rows = [
        (
            name,
            intent.description,
            intent.sensitive,
            intent.fallback,
            json.dumps(intent.keywords, ensure_ascii=False),
            json.dumps(intent.examples, ensure_ascii=False),
        )
        for name, intent in sorted(taxonomy.items())
    ]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def load_taxonomy(rows: pd.DataFrame) -> Taxonomy:
    return {
        row.intent: Intent(
            description=row.description,
            sensitive=bool(row.sensitive),
            fallback=bool(row.fallback),
            keywords=json.loads(row.keywords),
            examples=json.loads(row.examples),
        )
        for row in rows.itertuples()
    }
