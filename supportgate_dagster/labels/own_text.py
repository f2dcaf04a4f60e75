"""Reads labelled messages as `triage` would read them, so that what is measured is what is answered."""

import pandas as pd

from supportgate_dagster.core.messages import Turn, dump_context, dump_envelope, load_context
from supportgate_dagster.importers.mail.reading import read_mail


def with_own_text(labels: pd.DataFrame) -> pd.DataFrame:
    """The rows with `text` and `context` as read, the quoted turns in `quoted`, and with `envelope`."""
    subjects = labels.subject.fillna("").tolist()
    messages = [
        read_mail(text, subject).message() for text, subject in zip(labels.text, subjects, strict=True)
    ]
    read = {
        "text": [message.text for message in messages],
        "context": [_own_turns(stored) if stored else None for stored in labels.context.fillna("")],
        "quoted": [dump_context(message.context) for message in messages],
        "envelope": [dump_envelope(message.envelope) for message in messages],
    }
    return labels.assign(**{name: pd.array(values, dtype="string") for name, values in read.items()})


def with_quotes_as_context(labels: pd.DataFrame) -> pd.DataFrame:
    """For rows that neither their file nor the history gave an earlier turn."""
    return labels.assign(context=labels.context.mask(labels.context.fillna("[]") == "[]", labels.quoted))


def _own_turns(stored: str) -> str:
    return dump_context(
        Turn(turn.role, read_mail(turn.text, author="agent" if turn.role == "agent" else "customer").own_text)
        for turn in load_context(stored)
    )
