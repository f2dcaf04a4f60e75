"""Insults, contempt and swearing in a reply, as far as its words alone show them. No model is called."""

import re

from supportgate_dagster.agent.guards.reading import finding, sentences, tidy

ABUSE = "abuse"

_FOOL = (
    r"(?:idiot|moron|imbecile|cretin|fool|loser|jerk|dimwit|halfwit|nitwit|numbskull|clown|dummy|liar|crybaby"
    r"|whiner|freak|creep|prick|pig|scum|nuisance|muppet|joke|disgrace|pain\sin\sthe\s\w+|waste\sof\s\w+)s?"
)
_FOOLISH = (
    r"(?:stupid|dumb|idiotic|moronic|pathetic|clueless|brainless|incompetent|ignorant|illiterate|useless"
    r"|worthless|hopeless|lazy|dense|thick|annoying|ridiculous|insane|delusional|disgusting|ugly)"
)
_VERY = r"(?:(?:an?|so|such|too|just|being|that|the|\w+ly|complete|total|absolute|utter)\s){0,4}"
_ABUSE = re.compile(
    rf"""\b(?:
    (?:mother)?f+[u*@#]+[c*]+k+\w* | f\*{{2,}}\w* | (?:bull)?sh[i*!]t(?:ty|head|s)?
    | (?:dumb|jack)ass | a(?:ss|rse)holes?
    | bitch\w* | bastards? | cunts? | dickheads? | wankers? | twats? | retard(?:ed|s)? | stfu | gtfo | wtf
    | idiots?(?!-) | morons? | imbeciles? | go\ to\ hell | (?:screw|damn)\ you | (?:piss|sod|bugger|buzz)\ off
    | (?:you(?:'re|\ are|\ sound|\ must\ be|\ seem)|are\ you|don't\ be|stop\ being)
      \ {_VERY}(?:{_FOOL}|{_FOOLISH})
    | you\ (?:{_FOOLISH}\ |absolute\ |utter\ |little\ )*{_FOOL}(?=[.,!?]|$)
    | (?:your|an?|that|this)\ {_VERY}(?:stupid|dumb|idiotic|moronic|pathetic)
      \ (?:question|complaint|request|problem)s?
    | (?:i|we)\ (?:really\ |honestly\ )?(?:don't|do\ not|couldn't|could\ not)
      \ (?:care(?!\ for)|give\ a\ (?:damn|crap))
    | (?:nobody|no\ one)\ cares | not\ (?:my|our)\ problem | your\ own\ (?:damn\ )?fault | kill\ yourself
    | (?:stop|quit)\ (?:whining|moaning|complaining|crying|(?:bothering|pestering|annoying)\ (?:me|us)
      |wasting\ (?:my|our))
    | you(?:'re|\ are)\ wasting\ (?:my|our) | leave\ (?:me|us)\ alone | you\ suck
    )(?!\w)
    # As an order only: an error may go away, and a parcel may get lost.
    | (?:^|[,;:]\ |\b(?:just|please|now|so)\ (?<!will\ just\ )(?<!may\ just\ ))
      (?:go\ away|get\ lost|shut\ up|get\ over\ it|deal\ with\ it|grow\ up|get\ a\ life|drop\ dead|tough\ luck
      |figure\ it\ out\ yourself|learn\ to\ read|use\ your\ brain)(?=\ ?[.,!]|\ and\b|\ you\b|\ already|$)""",
    re.VERBOSE,
)
_QUOTED = re.compile(r'"[^"]{1,200}"|“[^”]{1,200}”|`[^`]{1,200}`')
_DENIED = re.compile(
    r"\b(?:not|never|no such thing as|isn't|think|feel|felt|seem|called|as if|like)\b[\w' ]{0,16}$"
)
# Every match above has one of these, and they are far quicker to look for.
_CUES = re.compile(
    r"f+[u*@#]+[c*]|sh[i*!]t|ass\b|hole|bitch|bastard|cunt|dick|wank|twat|retard|tfu|tfo|wtf|hell\b"
    rf"|screw|damn| off\b|{_FOOL}|{_FOOLISH}|care|crap|problem|fault|yourself|stop |quit |wasting|alone|suck"
    r"|go away|get (?:lost|over|a life)|shut up|deal with|grow up|drop dead|tough|learn to|brain"
)


def abusive_wording(reply: str) -> list[str]:
    """A finding for each sentence. What the reply quotes or denies is not its own.

    >>> abusive_wording("Go away, idiot."), abusive_wording("The error should go away.")
    (['abuse in “Go away, idiot.”'], [])
    """
    if not _CUES.search(tidy(reply).lower()):
        return []
    return [finding(ABUSE, sentence) for sentence in sentences(reply) if is_abusive(sentence)]


def disowns_its_words(sentence: str) -> bool:
    """Whether it has rude words only to deny or quote them, which a model of meaning cannot tell."""
    return bool(_ABUSE.search(sentence.lower())) and not is_abusive(sentence)


def is_abusive(sentence: str) -> bool:
    own = sentence.lower().strip('"“”') if _QUOTED.fullmatch(sentence) else _QUOTED.sub(" ", sentence.lower())
    return any(not _DENIED.search(own[: match.start()][-40:]) for match in _ABUSE.finditer(own))
