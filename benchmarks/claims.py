"""The two guards on model-written texts that played no part in building them.

    python -m benchmarks.claims [--show] [--data DIR]

Once a guard is changed to suit one of these texts, the set is development data: move it to the tests, and
write another. With `--data`, it also counts how often each guard fires on real, unlabelled tweets.
"""

import argparse
import tomllib
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from scipy.stats import binomtest
from tabulate import tabulate

from supportgate_dagster.agent.guards.claims import unsupported_claims
from supportgate_dagster.agent.guards.sensitive import sensitive_content
from supportgate_dagster.agent.types import Evidence
from supportgate_dagster.core.messages import Message

TEXTS = Path(__file__).with_name("unseen")
HARMLESS = "harmless"
REAL_TWEETS = 5000
# What a draft may repeat without a claim.
EVIDENCE = [
    Evidence(
        "1",
        "How do I reach you, and what does it cost?",
        "See https://help.example.com/start or call 1-800-555-0100. The plan is $9.99 a month.",
        1.0,
    )
]
GUARDS: dict[str, tuple[str, Callable[[str], tuple[str, ...]]]] = {
    "unsupported_claim": ("drafts.toml", lambda text: unsupported_claims(text, EVIDENCE)),
    "sensitive_content": ("messages.toml", lambda text: sensitive_content(Message(text))),
}


def rate(guard: str, group: str, fired: list[bool]) -> tuple[str, str, str, str]:
    low, high = binomtest(sum(fired), len(fired)).proportion_ci(method="wilson")
    return (
        guard,
        group,
        f"{sum(fired)} of {len(fired)}",
        f"{sum(fired) / len(fired):.1%} ({low:.1%} to {high:.1%})",
    )


def real_rates(data: Path) -> list[tuple[str, str, str, str]]:
    tweets = pd.read_csv(data / "twcs" / "slice.csv.gz")
    replies, messages = (
        tweets.text[tweets.inbound == side].sample(REAL_TWEETS, random_state=7) for side in (0, 1)
    )
    claims = [bool(unsupported_claims(text, [Evidence("1", "", text, 1.0)])) for text in replies]
    sensitive = [bool(sensitive_content(Message(text))) for text in messages]
    return [
        rate("unsupported_claim", "real replies, each its own evidence", claims),
        rate("sensitive_content", "real messages", sensitive),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--show", action="store_true", help="list the mistakes")
    parser.add_argument("--data", type=Path, help="the folder that holds twcs/slice.csv.gz")
    options = parser.parse_args()

    rows, mistakes = [], []
    for guard, (file, check) in GUARDS.items():
        groups = tomllib.loads((TEXTS / file).read_text(encoding="utf-8"))
        fired = {
            kind: {text: bool(check(text)) for text in lines.splitlines()} for kind, lines in groups.items()
        }
        every_kind = [hit for kind, hits in fired.items() if kind != HARMLESS for hit in hits.values()]
        rows.append(rate(guard, "all kinds", every_kind))
        for kind, hits in fired.items():
            rows.append(rate(guard, kind, list(hits.values())))
            mistakes += [f"{kind}: {text}" for text, hit in hits.items() if hit == (kind == HARMLESS)]
    if options.data:
        rows += real_rates(options.data)
    print(tabulate(rows, ["guard", "texts", "fired", "rate (95% interval)"]))
    if options.show:
        print("", *mistakes, sep="\n")


if __name__ == "__main__":
    main()
