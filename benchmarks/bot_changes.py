"""How often a simulated bot is taken to have changed under its version. Its wordings are model-written.

python -m benchmarks.bot_changes [WORDS OF A CASE]
"""

import itertools
import random
import sys

from supportgate_dagster.bots.shapes import BotAnswer
from supportgate_dagster.systems.changes import is_changed

OPENINGS = ("Hello!", "Thanks for writing.", "Good question.", "Happy to help.", "Hi there.", "")
CLOSINGS = ("Anything else?", "Have a good day.", "Let us know how it goes.", "")
BODIES = (
    "You can return the {} within 30 days.",
    "The {} may be sent back for 30 days after delivery.",
    "We take a {} back within 30 days, at no cost to you.",
)
THINGS = ("lamp", "sofa", "drill", "kettle", "mirror", "heater", "camera")
TURN = itertools.count()


def varying(number):
    body = random.choice(BODIES).format(THINGS[number % len(THINGS)])
    return f"{random.choice(OPENINGS)} {body} {random.choice(CLOSINGS)} Ref {random.randrange(10**6)}."


def in_turn(number):
    return BODIES[next(TURN) % 2].format(THINGS[number % len(THINGS)])


def almost_steady(number):
    return BODIES[random.random() < 0.01].format(THINGS[number % len(THINGS)])


# The bot before and after, and how many looks are simulated.
CASES = {
    "always varies, unchanged": (varying, varying, 1000),
    "takes two wordings in turn, unchanged": (in_turn, in_turn, 200),
    "varies in 1% of replies, unchanged": (almost_steady, almost_steady, 200),
    "one reply of a steady bot changes": (lambda _: BODIES[0], lambda n: BODIES[n == 0], 20),
    "one number changes": (varying, lambda number: varying(number).replace(" 30 ", " 90 "), 50),
    "a sentence is added": (varying, lambda number: f"{varying(number)} See our sale.", 50),
    "a fifth of the replies change": (
        varying,
        lambda n: varying(n) if n % 5 else "Please ring the shop.",
        50,
    ),
    "a twentieth of them change": (varying, lambda n: varying(n) if n % 20 else "Please ring the shop.", 50),
}


def look(before, after, messages):
    def ask(requests, bot=after):
        return [BotAnswer(reply=bot(each["id"])) for each in requests]

    requests = [{"id": number} for number in range(messages)]
    stored = ask(requests, before)
    order = random.sample(range(messages), messages)
    requests, stored = [requests[at] for at in order], [stored[at] for at in order]
    return is_changed(ask, requests, stored, ask(requests))


if __name__ == "__main__":
    random.seed(0)
    for name, (before, after, looks) in CASES.items():
        if " ".join(sys.argv[1:]) not in name:
            continue
        alarms = {size: sum(look(before, after, size) for _ in range(looks)) for size in (20, 100)}
        print(
            f"{name}: "
            + "; ".join(f"{count} of {looks} on {size} messages" for size, count in alarms.items())
        )
