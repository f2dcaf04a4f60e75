"""The notation in which the guards' phrases are written. It matches the output of `wording.words`.

A phrase is a row of terms with spaces between them:

    refunds?|money_back   one of these regular expressions; `_` is a space inside an alternative
    <benefit>             any member of a word class; it can stand among other alternatives
    [term]  [term]*       optional; up to four times
    !term                 the next words are not these
    ..3                   up to three words, none of them a negation
    ^  $                  the start and the end of the text; `$` can stand among alternatives

Every repetition is bounded, so matching takes time in proportion to the text.
"""

import re
from collections.abc import Mapping

_GAP_WORD = r"(?:(?!not |never |no )\w+ )"


class Grammar:
    def __init__(self, classes: Mapping[str, str]) -> None:
        """`classes` gives each word class's members, with white space between them."""
        self._classes = classes

    def compile(self, phrases: str) -> re.Pattern[str]:
        """One pattern for phrases given one a line. `#` starts a comment line, and `\\` continues a line."""
        lines = [line.split() for line in re.sub(r"\\\n *", "", phrases).splitlines()]
        sources = ["".join(map(self._term, terms)) for terms in lines if terms and terms[0] != "#"]
        return re.compile(rf"(?<!\S)(?:{'|'.join(sources)})")

    def _term(self, term: str) -> str:
        if term in ("^", "$"):
            return term
        if term.startswith(".."):
            return f"{_GAP_WORD}{{0,{int(term[2:])}}}?"
        if term.startswith("!"):
            return f"(?!{self._term(term[1:])})"
        if optional := re.fullmatch(r"\[(.+)\](\*?)", term):
            return f"(?:{self._term(optional[1])}){{0,{4 if optional[2] else 1}}}"
        if "$" in (alternatives := term.split("|")):  # the one alternative that no space follows
            return f"(?:$|{self._term('|'.join(other for other in alternatives if other != '$'))})"
        return f"(?:{self._expand(term)}) "

    def _expand(self, alternatives: str) -> str:
        def members(name: re.Match[str]) -> str:
            return f"(?:{self._expand('|'.join(self._classes[name[1]].split()))})"

        return re.sub(r"<([a-z_]+)>", members, alternatives).replace("_", " ")


def inflect(name: str, verbs: str) -> dict[str, str]:
    """The word classes `name`, `name_ed` and `name_ing`. An irregular verb is written `give/gave/given`.

    >>> inflect("pay", "waive drop pay/paid")["pay_ed"]
    'waived dropp?ed paid'
    """
    plain, past, ongoing = [], [], []
    for entry in verbs.split():
        verb, *irregular = entry.split("/")
        may_double = re.search(r"[^aeiou][aeiou][bdglmnprt]$", verb)
        stem = f"{verb}{verb[-1]}?" if may_double else verb.removesuffix("e")
        regular = re.sub(r"(?<=[^aeiou])y$", "i", stem) + "ed"
        plain.append(verb)
        past += irregular or [regular]
        ongoing.append(f"{stem}ing")
    return {name: " ".join(plain), f"{name}_ed": " ".join(past), f"{name}_ing": " ".join(ongoing)}
