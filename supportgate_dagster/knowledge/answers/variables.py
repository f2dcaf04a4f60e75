"""Template variables, in every help desk's syntax: those that are known are filled, and the rest found."""

import re
from collections.abc import Mapping

_VARIABLE = re.compile(
    r"""
    \{\{ [^{}]{0,200} \}\}+ | \{% [^{}]{0,200} %\}   # Zendesk, Freshdesk, Intercom, Chatwoot; Help Scout
    | [#$]\{ [^{}]{1,200} \} | \{! [^{}]{1,200} \}   # Zammad, Zoho, Jira; Salesforce
    | \{ [^\W\d][\w. -]{1,60} \}                     # HubSpot's snippets, and format strings
    | \{\{ | \}\} | \{% | %7B%7B                     # half of one, or one inside a link
    | \[\[ [^\[\]]{1,200} \]\] | <% [^<>]{1,200} %> | << [^<>\n]{1,60} >>
    | \*?\| [A-Z][A-Z_:]{2,40} \|\*?                 # Mailchimp
    | (?<![\w%/=]) %%? [A-Za-z][A-Za-z_.]{2,60} %%? | %\( \w{1,60} \)s
    | (?<!\w) \$ [a-z]{2,30} [._] [a-z][\w.]{1,60}
    # A blank for a person to fill: [CUSTOMER NAME], <order number>, [insert date], XXXX, ____
    | [\[<] (?: [A-Z]{2,20} (?:_[A-Z]{1,20}){1,5} | X{1,9} ) [\]>] (?!\()
    | (?i: [\[<] (?:insert|enter|add|your|paste)[ _][^\[\]<>\n]{1,60} [\]>] (?!\() )
    | (?i: [\[<] (?:[a-z'’]{1,20}[ _.-]?){0,2}
           (?:name|number|date|amount|link|url|id|customer|agent|code|here) [\]>] (?!\() )
    | (?i: \( (?:insert|paste)[ ][^()\n]{0,60} (?:name|number|date|amount|link|url|here) \) )
    | \{ \d{1,2} \} | (?<!\S) %s (?!\w) | (?<!\w) __ [A-Z][A-Z_]{2,40} __
    | (?<![\w-]) X{3,12} (?![\w-]) | (?<=[^\w\n]) _{3,12} (?![\w_])
    """,
    re.VERBOSE,
)
_MAY_HAVE_ONE = re.compile(r"[{}\[<|%$(_X]")  # each has one of these, and most prose has none
_NAME_AND_FALLBACK = re.compile(
    r"[\W_]*([\w. ]+?)\s*"
    r"""(?:[|,]+\s*(?:(?:fallback|default)\s*[:=]\s*)?(["']?)([^"'{}%|]*?)\2)?[\s{}%\]>]*"""
)
_CUSTOMER = r"(?:ticket)?(?:requester|customer|contact|user|recipient)"
_MEANINGS = {
    "first_name": re.compile(rf"(?:{_CUSTOMER})?firstname"),
    "last_name": re.compile(rf"(?:{_CUSTOMER})?lastname"),
    "name": re.compile(rf"{_CUSTOMER}(?:full)?name|fullname"),
}


def variables_in(text: str) -> list[str]:
    """
    >>> variables_in("Hi {{contact.first_name}}, order [ORDER NUMBER] is 20% off at [our shop](https://a.example)")
    ['{{contact.first_name}}', '[ORDER NUMBER]']
    """
    return list(dict.fromkeys(_VARIABLE.findall(text)))


def without_variables(text: str) -> str:
    return _VARIABLE.sub("", text) if _MAY_HAVE_ONE.search(text) else text


def filled(text: str, values: Mapping[str, str]) -> str:
    """Fill the variables that mean one of `values`, or that are about the customer and give a fallback.

    >>> filled("Hi {%customer.firstName%} {{agent.name}}", {"first_name": "Ana"})
    'Hi Ana {{agent.name}}'
    """

    def fill(variable: re.Match[str]) -> str:
        if not (parts := _NAME_AND_FALLBACK.fullmatch(variable[0])):
            return variable[0]
        if variable[0].startswith("{%user"):  # to Help Scout, the user is the agent
            return variable[0]
        name = re.sub(r"[\W_]", "", parts[1]).lower()
        meaning = next((meaning for meaning, pattern in _MEANINGS.items() if pattern.fullmatch(name)), None)
        has_fallback = parts[2] or re.search("fallback|default", variable[0])  # "| capitalize" is a filter
        return (meaning and (values.get(meaning) or (has_fallback and parts[3]))) or variable[0]

    return _VARIABLE.sub(fill, text)
