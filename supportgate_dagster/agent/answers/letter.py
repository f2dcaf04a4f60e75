"""What makes a reply of an article's text: a greeting, the link and a closing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from supportgate_dagster.agent.replies.addressing import GREETING
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.settings.brand import AgentSettings
from supportgate_dagster.knowledge.answers.variables import filled

SHORT_CHANNEL_CHARS = 500  # a channel that takes no more than this has no room for courtesies
# By language: the greeting, the words before a link, and the closing.
WORDS = {
    "en": ("Hi {{first_name}},", "Full article: ", "Kind regards,\nThe support team"),
    "de": ("Hallo {{first_name}},", "Zum Artikel: ", "Viele Grüße,\nIhr Support-Team"),
    "es": ("Hola {{first_name}},", "Artículo completo: ", "Un saludo,\nEl equipo de soporte"),
    "fr": ("Bonjour {{first_name}},", "Article complet : ", "Cordialement,\nLe service client"),
    "it": ("Buongiorno {{first_name}},", "Articolo completo: ", "Cordiali saluti,\nIl servizio clienti"),
    "nl": ("Hallo {{first_name}},", "Volledig artikel: ", "Met vriendelijke groet,\nDe klantenservice"),
    "pt": ("Olá {{first_name}},", "Artigo completo: ", "Com os melhores cumprimentos,\nO suporte"),
}

_NAME = re.compile(r"[^\W\d_]{2,20}(?:['’-][^\W\d_]{1,20})*")
_TITLE = re.compile(r"(?i)(?:mr|mrs|ms|mx|miss|dr|prof|sir|rev|herr|frau|mme|sra?)\.?")
_ORGANISATION = re.compile(
    r"(?i)accounts?|admin|billing|company|customer|dept|department|finance|gmbh|group|inc|info|limited|llc|ltd"
    r"|office|orders|purchasing|reception|sales|services?|shop|store|support|team|the|user"
)
_HAS_HOST = re.compile(r"\w+://|[\w-]+(?:\.[\w-]+)+/")  # a customer cannot follow "/docs/returns"
_UNKNOWN_NAME = re.compile(r" ?\{\{ *(?:first_|last_)?name *\}\}")
_GREETS = re.compile(rf"(?i)\W*(?:{GREETING}|dear)\b")
_GREETING_LINE = re.compile(rf"(?i)\A\W*(?:(?:{GREETING}|dear)\b.{{0,40}}|.{{1,40}},)\n\n")
_LINK_LINE = re.compile(rf"\n\n(?:{'|'.join(words[1] for words in WORDS.values())})?https?://\S+(?=\n\n|\Z)")
_SIGN_OFF = re.compile(r"\n\n.{1,40},(?:\n.{1,60}){1,3}\Z")


@dataclass(frozen=True)
class Letter:
    """How one brand writes to one customer."""

    values: Mapping[str, str]  # for template variables
    greeting: str = ""
    before_link: str = ""
    closing: str = ""
    max_chars: int | None = None

    @classmethod
    def to(cls, message: Message, settings: AgentSettings, language: str, max_chars: int | None) -> Self:
        is_short = max_chars is not None and max_chars <= SHORT_CHANNEL_CHARS
        greeting, before_link, closing = ("", "", "") if is_short else WORDS.get(language, ("", "", ""))
        if settings.greeting == settings.closing == "":
            greeting = before_link = closing = ""
        elif language == settings.languages[0]:
            greeting = greeting if settings.greeting is None else settings.greeting
            closing = closing if settings.closing is None else settings.closing
        values = known_values(message)
        return cls(values, _UNKNOWN_NAME.sub("", filled(greeting, values)), before_link, closing, max_chars)

    def with_link(self, text: str, url: str | None) -> str:
        if not url or not _HAS_HOST.match(url) or has_link(text, url):
            return text
        return f"{text}\n\n{self.before_link}{url}"

    def around(self, text: str) -> str:
        """A text that greets or signs off by itself gets no second one. Neither is added without room."""
        greeting = "" if _GREETS.match(text) else self.greeting
        closing = "" if _SIGN_OFF.search(_LINK_LINE.sub("", text)) else self.closing
        whole = "\n\n".join(filter(None, [greeting, text, closing]))
        return text if self.max_chars and len(whole) > self.max_chars else whole


def has_link(text: str, url: str) -> bool:
    """A link to /billing/refunds is none to /billing."""
    return bool(re.search(re.escape(url.rstrip("/")) + r"(?!/?[\w%-]|\.\w)", text))


def body_of(reply: str) -> str:
    """What is left of a reply without its greeting, its links to articles and its closing.

    >>> body_of("Hi Ana,\\n\\nOpen Orders.\\n\\nFull article: https://a.example/1\\n\\nYours,\\nThe shop")
    'Open Orders.'
    """
    return _SIGN_OFF.sub("", _LINK_LINE.sub("", _GREETING_LINE.sub("", reply)))


def known_values(message: Message) -> dict[str, str]:
    """What a template variable can be filled with. A sender chooses their name, so it must look like one."""
    last, comma, first = (message.arrived.name or "").partition(",")  # as in "Silva, Ana"
    words = (f"{first} {last}" if comma else last).split()
    if words and _TITLE.fullmatch(words[0]):
        words = words[1:] if len(words) > 2 else []  # "Mrs Smith" gives no first name
    if (
        not 1 <= len(words) <= 4
        or not all(map(_NAME.fullmatch, words))
        or any(map(_ORGANISATION.fullmatch, words))
    ):
        return {}
    return {"first_name": words[0], "last_name": " ".join(words[1:]), "name": " ".join(words)}
