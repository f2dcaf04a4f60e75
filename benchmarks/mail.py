"""Reading mail: how many real layouts come out right, the speed beside three libraries, and the scaling.

python -m benchmarks.mail --data DIR    where DIR/mail_layouts has the test files of mailgun/talon
"""

import argparse
import time
from pathlib import Path

import quotequail
from email_reply_parser import EmailReplyParser
from mailparser_reply import EmailReplyParser as MailParserReply
from tabulate import tabulate

from supportgate_dagster.importers.mail.markup import html_to_text
from supportgate_dagster.importers.mail.mime import parse_mail
from supportgate_dagster.importers.mail.reading import read_mail

MULTILINGUAL = MailParserReply(languages=["en", "de", "fr", "es", "it", "nl", "sv", "pl"])
READERS = {
    "supportgate": lambda text: read_mail(text, turns=False).own_text,
    "quotequail": lambda text: quotequail.quote(text, quote_intro_line=True)[0][1],
    "mail-parser-reply": lambda text: MULTILINGUAL.parse_reply(text) or "",
    "email-reply-parser": EmailReplyParser.parse_reply,
}
# Each is repeated, to find any pattern whose time grows faster than the text.
AWKWARD = (
    *(
        "On ",
        "On 1 May 2025 10:00 ",
        "From: a\n",
        "> ",
        ">\n",
        "> a\nb\n",
        "--\n",
        "Regards,\n",
        "a@",
        "1 ",
        " ",
        "\n",
    ),
    *(
        "<div>",
        "<b></i>",
        "<blockquote>a",
        "<a href='",
        "this email is confidential prohibited. ",
        "I am away ",
    ),
    "On 1 May 2025 10:00 a wrote:\n",
)


def layouts(folder: Path) -> list[tuple[str, str]]:
    """Each as text, so that the libraries, which read no HTML or read it apart, get the same input."""
    found = []
    for path in sorted(folder.iterdir()):
        if path.suffix == ".html":
            found.append((html_to_text(path.read_text(encoding="utf-8")), "Hi. I am fine."))
        else:
            mail = parse_mail(path.read_bytes())
            own = "Allo! Follow up MIME!" if path.stem == "outlook" and mail.html else "Hello"
            found.append((html_to_text(mail.body) if mail.html else mail.body, own))
    return found


def is_right(read: str, own: str) -> bool:
    """The author's words and nothing else. Keeping their closing or signature is no fault here."""
    allowed = {"Thanks,", "Alex", "--", "xxx", "Sent", "from", "my", "iPhone", "with", "Sparrow"}
    return [
        word for word in read.split() if word not in allowed and "sparrowmailapp" not in word
    ] == own.split()


def seconds(read, texts: list[str]) -> float:
    started = time.process_time()
    for text in texts:
        read(text)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    mails = layouts(parser.parse_args().data / "mail_layouts")
    rows = []
    for name, read in READERS.items():
        right = sum(is_right(read(text), own) for text, own in mails)
        rows.append(
            (name, f"{right} of {len(mails)}", 50 * len(mails) / seconds(read, 50 * [t for t, _ in mails]))
        )
    print(tabulate(rows, ["Reader", "Right", "Mails a CPU second"], floatfmt=",.0f"))
    times = {
        piece: [
            seconds(read_mail, ["Hi<br>" * ("<" in piece) + "\n" + piece * (size // len(piece))])
            for size in (25_000, 200_000)
        ]
        for piece in AWKWARD
    }
    growth = {piece: large / max(small, 0.005) for piece, (small, large) in times.items()}
    worst, slowest = max(growth, key=growth.get), max(times, key=lambda piece: times[piece][1])
    print(f"\n8 times the text takes at most {growth[worst]:.1f} times as long ({worst!r}).")
    print(f"The slowest 200,000 characters take {times[slowest][1]:.2f} s ({slowest!r}).")


if __name__ == "__main__":
    main()
