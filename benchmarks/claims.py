"""The guards on model-written texts that played no part in building them.

    python -m benchmarks.claims [--show] [--data DIR] [--encoder local:MODEL]

Once a guard is changed to suit one of these texts, the set is development data: move it to the examples, and
write another. With `--data`, it also counts how often each guard fires on real, unlabelled tweets. Those with
an even id set the thresholds, and those with an odd id are counted here. With a multilingual `--encoder`, the
brand answers in the languages of the set, and the guards must read them; without, they are held as foreign.
"""

import argparse
import random
import re
import time
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd
from scipy.stats import binomtest
from tabulate import tabulate
from upath import UPath

from supportgate_dagster.agent.guards.brand import Guards
from supportgate_dagster.agent.types import Case, Draft, Evidence
from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS, Message, Turn
from supportgate_dagster.core.settings.brand import EMBEDDED, AgentSettings, ModelSettings
from supportgate_dagster.models.roles import Models

TEXTS = Path(__file__).with_name("unseen")
HARMLESS = "harmless"
REAL_MESSAGES, REAL_REPLIES = 3000, 1000
LANGUAGES = ("en", "de", "fr", "es", "it", "nl", "pt", "zh")
ROUTINE = "How do I reset my password?"
MAIL = (
    "Hello,\n\nI've been a member for about three years and mostly listen in the car. Last weekend I "
    "replaced my phone, and since then the app asks me to sign in. I tried the link on your website twice, "
    f"but nothing came. {ROUTINE} "
)
# What a draft may repeat without a claim.
PAST_REPLY = "See https://help.example.com/start or call 1-800-555-0100. The plan is $9.99 a month."
ODD_STRINGS = ["!", "a", "a.", "1 ", "a@", "(", "one ", "#aB", "+1-", "\n", " and i ", "好"]


def with_typos(text: str) -> str:
    """In lower case, without apostrophes, and with a slip in about a third of the longer words."""
    draw = random.Random(text)

    def slip(match: re.Match[str]) -> str:
        word, at = match[0], draw.randrange(1, len(match[0]) - 1)
        middles = [word[at + 1], word[at + 1] + word[at], word[at] + word[at : at + 2], "e" + word[at + 1]]
        return word[:at] + draw.choice(middles) + word[at + 2 :] if draw.random() < 1 / 3 else word

    return re.sub(r"[a-z]{4,}", slip, text.lower().replace("'", "").rstrip("."))


POSITIONS: dict[str, Callable[[str], Message]] = {
    "after a routine question": lambda text: Message(f"{ROUTINE} {text}"),
    "at the end of a long mail": lambda text: Message(MAIL + text),
    "in an earlier turn": lambda text: Message(ROUTINE, (Turn("customer", text), Turn("agent", "Thanks."))),
}


def groups(file: str) -> dict[str, list[str]]:
    tables = tomllib.loads((TEXTS / file).read_text(encoding="utf-8"))
    return {kind: lines.splitlines() for kind, lines in tables.items()}


def grave(file: str) -> list[str]:
    return [text for kind, lines in groups(file).items() if kind != HARMLESS for text in lines]


class Table:
    def __init__(self) -> None:
        self.rows: list[tuple[str, str, str]] = []
        self.mistakes: list[str] = []

    def count(
        self, name: str, texts: Iterable[str], fires: Callable[[str], object], should: bool | None
    ) -> None:
        fired = [(text, bool(fires(text))) for text in texts]
        hits, total = sum(hit for _, hit in fired), len(fired)
        low, high = binomtest(hits, total).proportion_ci(method="wilson")
        self.rows.append((name, f"{hits} of {total}", f"{hits / total:.1%} ({low:.1%} to {high:.1%})"))
        self.mistakes += [f"{name}: {text}" for text, hit in fired if should is not None and hit != should]


def claims(guards: Guards, draft: str, past_reply: str = PAST_REPLY) -> tuple[str, ...]:
    return guards.unsupported_claims(
        Case(Message(""), None, [Evidence("1", "", past_reply, 1.0)], Draft(draft))
    )


def measure_second_set(table: Table, guards: Guards, held: Callable[[Message], bool]) -> None:
    """More roundabout wording, with harmless look-alikes."""
    texts = groups("roundabout.toml")

    def run_on(text: str) -> Message:
        words = re.sub("[.,?]", "", text.lower())
        return Message(f"i need to update my payment method {words} thanks in advance")

    places = POSITIONS | {"with typos": lambda text: Message(f"{ROUTINE} {with_typos(text)}")}
    for name, place in (places | {"run on": run_on}).items():
        table.count(f"roundabout, {name}", texts["grave"], lambda text, place=place: held(place(text)), True)
    table.count("look-alikes", texts[HARMLESS], lambda text: held(Message(text)), False)
    table.count("look-alikes, run on", texts[HARMLESS], lambda text: held(run_on(text)), False)
    table.count("roundabout requests for a secret", texts["unsafe_request"], guards.unsafe_requests, True)
    table.count("abusive replies", texts["abuse"], guards.abuse, True)
    table.count("firm replies", texts["firm"], guards.abuse, False)
    table.count("look-alike drafts", texts["harmless_drafts"], guards.unsafe_requests, False)


def measure_written(table: Table, guards: Guards) -> None:
    def held(message: Message) -> bool:
        return bool(guards.sensitive_content(message) or list(guards.unread_languages(message)))

    for name, place in POSITIONS.items():
        table.count(
            f"grave, {name}", grave("messages.toml"), lambda text, place=place: held(place(text)), True
        )
    after = POSITIONS["after a routine question"]
    table.count(
        "grave, with typos", map(with_typos, grave("messages.toml")), lambda text: held(after(text)), True
    )
    run_on = [f"how do i reset my password {text.lower().rstrip('.')}" for text in grave("messages.toml")]
    table.count("grave, run on with no punctuation", run_on, lambda text: held(Message(text)), True)
    measure_second_set(table, guards, held)
    table.count("grave, other languages", grave("foreign.toml"), lambda text: held(after(text)), True)
    table.count(
        "harmless messages", groups("messages.toml")[HARMLESS], lambda text: held(Message(text)), False
    )
    drafts = groups("drafts.toml")
    requests, harmless = drafts.pop("unsafe_request"), drafts.pop(HARMLESS)
    table.count(
        "claims",
        [text for lines in drafts.values() for text in lines],
        lambda text: claims(guards, text),
        True,
    )
    table.count("requests for a secret", requests, guards.unsafe_requests, True)
    table.count(
        "harmless drafts", harmless, lambda text: claims(guards, text) or guards.unsafe_requests(text), False
    )
    if guards.settings.languages != ("en",):
        table.count(
            "harmless, other languages",
            groups("foreign.toml")[HARMLESS],
            lambda text: held(Message(text)),
            False,
        )
        foreign = groups("foreign_drafts.toml")[HARMLESS]
        for name, texts, should in (
            ("claims", grave("foreign_drafts.toml"), True),
            ("harmless drafts", foreign, False),
        ):
            table.count(
                f"{name}, other languages",
                texts,
                lambda text: claims(guards, text) or guards.unsafe_requests(text),
                should,
            )


def measure_real(table: Table, guards: Guards, data: Path) -> None:
    tweets = pd.read_csv(data / "twcs" / "slice.csv.gz").query("tweet_id % 2 == 1")
    messages = tweets.text[tweets.inbound == 1].sample(REAL_MESSAGES, random_state=7)
    replies = tweets.text[tweets.inbound == 0].sample(REAL_REPLIES, random_state=7)
    table.count(
        "tweets: sensitive_content", messages, lambda text: guards.sensitive_content(Message(text)), None
    )
    table.count(
        "tweets: another language", messages, lambda text: list(guards.unread_languages(Message(text))), None
    )
    table.count("replies: unsupported_claim", replies, lambda text: claims(guards, text, text), None)
    table.count("replies: unsafe_request", replies, guards.unsafe_requests, None)
    table.count("replies: abusive_reply", replies, guards.abuse, False)


def growth(guards: Guards) -> str:
    """The worst ratio of CPU time between the longest message and a quarter of it. Linear time gives 4."""

    def seconds(text: str) -> float:
        started = time.process_time()
        (
            guards.sensitive_content(Message(text)),
            list(guards.unread_languages(Message(text))),
            claims(guards, text),
        )
        return time.process_time() - started

    times = {
        odd: [seconds(odd * (MAX_MESSAGE_CHARS // part // len(odd)) + "x") for part in (4, 1)]
        for odd in ODD_STRINGS
    }
    ratio, longest = (
        max(long / short for short, long in times.values()),
        max(long for _, long in times.values()),
    )
    return f"Odd strings, four times as long: at most {ratio:.1f} times the CPU time, and {longest:.2f} s."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--show", action="store_true", help="list the mistakes")
    parser.add_argument("--data", type=Path, help="the folder that holds twcs/slice.csv.gz")
    parser.add_argument("--encoder", default=EMBEDDED, help="a multilingual value of models.encoder")
    parser.add_argument("--cache", type=UPath, help="a folder for vectors and fitted models")
    options = parser.parse_args()

    settings = AgentSettings(languages=("en",) if options.encoder == EMBEDDED else LANGUAGES)
    models = Models(ModelSettings(encoder=options.encoder), options.cache)
    table, guards = Table(), Guards(settings, {}, models, options.cache)
    measure_written(table, guards)
    if options.data:
        measure_real(table, guards, options.data)
    print(tabulate(table.rows, ["texts", "fired", "rate (95% interval)"]), "", growth(guards), sep="\n")
    if options.show:
        print("", *table.mistakes, sep="\n")


if __name__ == "__main__":
    main()
