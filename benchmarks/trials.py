"""How far reviews take a help centre: a label plays the reviewer on BANKING77, through the commands alone.

    python -m benchmarks.trials --data DIR [--seeds 5] [--reviews 1200]

A quarter of the questions are set aside as fresh messages, which no seed's brand is given. With `--develop`
they are left out altogether, and a quarter of the others stand in: choose settings on that.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from io import StringIO
from pathlib import Path

import pandas as pd

from supportgate_dagster.agent.answers.letter import body_of
from supportgate_dagster.core.hashing import shuffled, uniform

BATCH, TRAFFIC = 100, 5500


def command(home: Path, *words: object, given: str | None = None) -> list[dict]:
    arguments = [sys.executable, "-m", "supportgate_dagster", *map(str, words), "--home", str(home)]
    done = subprocess.run(arguments, input=given, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return [json.loads(line) for line in StringIO(done.stdout) if line.startswith("{")]


def play(home: Path, data: Path, seed: int, budget: int, every: int, develop: bool) -> list[dict]:
    questions = pd.read_csv(data / "golden.csv").assign(text=lambda rows: rows.text.str.strip())
    is_fresh = uniform(pd.read_csv(data / "golden.csv").text, "fresh") < 0.25
    fresh, others = questions[is_fresh], questions[~is_fresh]
    others = others.iloc[shuffled(others.text, f"traffic {seed}")]
    traffic, fresh = others[:TRAFFIC], others[TRAFFIC:][:1000] if develop else fresh
    # The ids decide the draws, so each seed has its own.
    traffic = traffic.assign(id=[f"q{seed}-{number}" for number in range(len(traffic))]).set_index("id")
    traffic[["text"]].to_csv(messages := home / f"messages-{seed}.csv")
    texts = pd.read_csv(data / "answers.csv").set_index("id").text
    brand, reviews, curve = f"bank{seed}", [], []
    command(home, "add", brand, "--answers", data / "answers.csv", "--messages", messages)
    command(home, "run", brand)
    while len(reviews) < budget:
        queue = command(home, "show", brand, "reviews.to_review", "--format", "jsonl")
        for row in queue[: min(BATCH, budget - len(reviews))]:
            right = traffic.intent[row["id"]]
            ok = row["answer_id"] == right and body_of(row["reply"]).endswith(texts[right])
            kept = {name: row[name] for name in ("id", "system", "text", "reply", "purpose")}
            reviews.append(kept | {"ok": ok, "answer": None if ok else right})
        pd.DataFrame(reviews).to_csv(home / "brands" / brand / "reviews.csv", index=False)
        command(home, "run", brand)
        trials = command(home, "show", brand, "trials", "--format", "jsonl")
        states = [
            (each["state"], each["reviewed"], each["bad"], round(each["automated"], 2)) for each in trials
        ]
        print(seed, len(reviews), queue[0]["purpose"], states[-3:], file=sys.stderr, flush=True)
        if len(reviews) % every == 0 or len(reviews) == budget:
            lines = "".join(json.dumps({"text": text}) + "\n" for text in fresh.text)
            answers = pd.DataFrame(command(home, "triage", brand, "--input", "-", given=lines))
            sent = ~answers.escalate.to_numpy()
            wrong = (answers.answer_id.to_numpy() != fresh.intent.to_numpy())[sent]
            point = {"seed": seed, "reviews": len(reviews), "sent": sent.mean()}
            curve.append(
                point
                | {
                    "wrong": wrong.mean() if sent.any() else None,
                    "trials": len({each["trial"] for each in trials}),
                }
            )
            print(curve[-1], file=sys.stderr, flush=True)
    return curve


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--reviews", type=int, default=1200)
    parser.add_argument("--every", type=int, default=300, help="reviews between two points of the curve")
    parser.add_argument("--develop", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        points = [
            point
            for seed in range(given.first_seed, given.first_seed + given.seeds)
            for point in play(
                Path(home), given.data / "banking77", seed, given.reviews, given.every, given.develop
            )
        ]
    curve = pd.DataFrame(points).astype({"wrong": float})
    print(curve.to_string(index=False))
    print(curve.groupby("reviews")[["sent", "wrong"]].agg(["median", "min", "max"]).round(3).to_string())


if __name__ == "__main__":
    main()
