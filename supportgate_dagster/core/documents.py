"""What a draft can rest on: a past exchange, or a section of an approved answer."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    parent_id: str  # its conversation or article; a search gives one document of each
    text: str  # what a message is compared with: the past customer's message, or the section
    reply: str  # what would be said
