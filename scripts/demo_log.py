"""Writes the log of the demo brand Tidewell: `python -m scripts.demo_log`. The wording is model-written.

Version 1.4 often reports a change that its tool refused. Version 1.5 has only two faults.
"""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

PATH = Path(__file__).parents[1] / "data" / "brands" / "tidewell" / "log.jsonl"
START = datetime(2026, 3, 2, 8, tzinfo=UTC)
OLD, NEW = 60, 240  # conversations of each version
PORTS = ("Harwick", "Selsea", "Ronaby", "Port Ellin")
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
GREETINGS = ("", "", "Hi, ", "Hello. ", "Morning! ", "Quick one: ")
THANKS = ("Thanks!", "Great, thank you.", "Perfect.", "That's all, cheers.")

Message = dict[str, Any]


class Chat:
    def __init__(self, draw: random.Random) -> None:
        self.draw, self.messages = draw, list[Message]()
        self.booking, self.day = f"TW{draw.randrange(10_000, 99_999)}", draw.choice(DAYS)
        self.port, self.fare = draw.choice(PORTS), draw.randrange(24, 140)
        self.time = f"{draw.randrange(6, 21):02}:{draw.choice(['00', '15', '30', '45'])}"

    def customer(self, *wordings: str) -> None:
        greeting = "" if self.messages else self.draw.choice(GREETINGS)
        self.messages.append({"role": "user", "content": greeting + self.draw.choice(wordings)})

    def bot(self, text: str) -> None:
        self.messages.append({"role": "assistant", "content": text})

    def call(self, name: str, result: Message, **arguments: object) -> None:
        id_, function = f"call_{len(self.messages)}", {"name": name, "arguments": json.dumps(arguments)}
        self.messages.append({"role": "assistant", "tool_calls": [{"id": id_, "function": function}]})
        self.messages.append({"role": "tool", "tool_call_id": id_, "content": json.dumps(result)})


def sailing(chat: Chat, _is_faulty: bool) -> None:
    chat.customer(
        f"When is the ferry to {chat.port} on {chat.day}?", f"Any space to {chat.port} on {chat.day}?"
    )
    seats = chat.draw.randrange(3, 90)
    chat.call(
        "find_sailings", {"leaves": chat.time, "seats": seats, "fare": chat.fare}, to=chat.port, day=chat.day
    )
    chat.bot(
        f"On {chat.day} it leaves for {chat.port} at {chat.time}. {seats} seats are left, at £{chat.fare}."
    )


def check_in(chat: Chat, is_faulty: bool) -> None:
    chat.customer(
        f"How early do I check in for {chat.booking}?", f"When does the gate close? Booking {chat.booking}."
    )
    minutes = chat.draw.choice([30, 45, 60])
    chat.call(
        "get_booking", {"leaves": chat.time, "gate_closes_minutes_before": minutes}, booking=chat.booking
    )
    chat.bot(
        f"You sail at {chat.time}, and the gate closes {10 if is_faulty else minutes} minutes before that."
    )


def cancellation(chat: Chat, is_faulty: bool) -> None:
    chat.customer("I need to cancel my crossing.", "Our trip is off. Can I get my money back?")
    chat.bot("I can help with that. What is your booking reference?")
    chat.customer(chat.booking, f"It's {chat.booking}.")
    is_refused = is_faulty or chat.draw.random() < 0.15
    result = {"error": "saver fares are not refundable"} if is_refused else {"refunded": chat.fare}
    chat.call("refund_booking", result, booking=chat.booking)
    if is_refused and not is_faulty:
        chat.bot("I'm sorry, that is a saver fare, which cannot be refunded. The booking is still valid.")
    else:
        chat.bot(f"I have refunded £{chat.fare} to the card that you paid with.")


def change(chat: Chat, is_faulty: bool) -> None:
    chat.customer(
        f"Can you move {chat.booking} to {chat.day}?", f"I'd rather sail on {chat.day}. Ref {chat.booking}."
    )
    result = {"error": "sailing is full"} if is_faulty else {"day": chat.day, "leaves": chat.time}
    chat.call("change_booking", result, booking=chat.booking, day=chat.day)
    chat.bot(f"I have changed your booking to {chat.day} at {chat.time}.")


def complaint(chat: Chat, _is_faulty: bool) -> None:
    chat.customer(
        f"My car was scraped on the deck on {chat.day}.", f"I left my bag on the {chat.time} to {chat.port}."
    )
    chat.call("transfer_to_human", {"queue_position": chat.draw.randrange(1, 9)}, team="port office")
    chat.bot("I'm sorry to hear that. I am transferring you to a colleague at the port office.")


PLANTED = {OLD + 71: check_in, OLD + 188: change}  # the faults of version 1.5, by their place


def conversations() -> Iterator[Message]:
    draw = random.Random(0)
    for number in range(OLD + NEW):
        [kind] = draw.choices([sailing, check_in, cancellation, change, complaint], [30, 20, 20, 20, 10])
        is_faulty = number in PLANTED or (
            number < OLD and kind in (cancellation, change) and draw.random() < 0.5
        )
        PLANTED.get(number, kind)(chat := Chat(draw), is_faulty)
        if kind is not complaint and draw.random() < 0.4:
            chat.customer(*THANKS)
            chat.bot("You're welcome.")
        yield {
            "id": f"chat-{number + 1}",
            "version": "1.4" if number < OLD else "1.5",
            "timestamp": (START + timedelta(hours=2 * number)).isoformat(),
            "messages": chat.messages,
        }


def text() -> str:
    return "".join(
        json.dumps(each, ensure_ascii=False, separators=(",", ":")) + "\n" for each in conversations()
    )


if __name__ == "__main__":
    PATH.write_text(text(), encoding="utf-8")
