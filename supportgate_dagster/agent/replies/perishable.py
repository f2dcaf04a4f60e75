"""Statements that were true only once: of one day, one incident, or what an agent saw and did in one case."""

import re

from supportgate_dagster.agent.replies.purpose import is_courtesy


def _pattern(source: str) -> re.Pattern[str]:
    """Matches lower-case text. A space in the source is a space; line breaks and their indents are not."""
    return re.compile(re.sub(r"\n *", "", source))


_MONTH = r"(?:jan(?:uary)?|feb(?:ruary)?|march|april|june|july|aug(?:ust)?|(?:sept?|nov|dec)(?:ember)?|oct(?:ober)?)"
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_CLOCK = r"\d\d?(?::\d\d ?[ap]?|(?:\.\d\d|\d\d)? ?[ap]\.?m)"
_WE = r"\b(?:we|i)"
_ADVERBS = r"(?: (?:just|already|now|also|\w+ly|still|all|gone ahead and|went ahead and))*"
_DID = r"(?:\w+[^e\W]ed|sent|made|put|got(?:ten)?|dm|let|given|gave|taken|took|done|found|left|set|reset|told|spoken?)"

_THAT_DAY = re.compile(r",? (?:for )?(?:today|tonight|this (?:morning|afternoon|evening))\b(?!['’])", re.I)
_TIME_OF_DAY = re.compile(r"^(?:good )?(?:morning|afternoon|evening|eve)\b(?= ?[,.!]|$| there)", re.I)

_OPENING_HOURS = _pattern(
    rf"""\b(?:{_CLOCK}m?\.?|{_WEEKDAY}s?|\d) ?(?:-|–|to|and|until|through|thru) ?(?:{_CLOCK}|{_WEEKDAY}|midnight)
    |\b(?:every|each|daily|weekdays|hours are)\b"""
)
_WHEN = _pattern(rf"\b(?:{_WEEKDAY}\b|{_CLOCK})")
_DATED = _pattern(
    rf"""\b(?:today|tonight|tomorrow|yesterday|earlier(?! flight| version)|{_MONTH}|may \d+|20[0-4]\d
    |(?:this|last|next) (?:morning|afternoon|evening|night|week|weekend|month|year|season|summer|winter|fall)
    |(?:days?|hours?|minutes?|weeks?) ago|as of now|the \d\d?(?:st|nd|rd|th)(?! party)|(?:on|by|until) \d\d?/\d\d?
    |christmas|thanksgiving|halloween|new year|black friday|happy holidays|the holidays|birthday|anniversary
    |(?:great|good|nice|wonderful|lovely|your) (?:weekend|night|evening|afternoon|morning|holiday)
    |hurricane|storms?|condolences|your loss)\b"""
)
_SEEN_OR_DONE = _pattern(
    rf"""{_WE}(?:'m|'re| am| are| do| can)?{_ADVERBS}(?: not| don't| do not)? (?:see(?:ing)?|show(?:ing)?)\b
        (?! (?:how|what|why|where|you (?:again|soon|on))\b)
    |(?:^|, )(?:it|this|that) (?:looks like|appears|shows)\b|^looks like\b|\brecords? (?:show|indicate)
    |\b(?:upon|after|as) (?:check|review|look)(?:ing|ed)|\b(?:is|are|'s) (?:\w+ly |now |still )?showing\b
    |{_WE} did (?!not|it)|(?<!glad )(?<!sorry ){_WE}(?:'ve| have| had)?{_ADVERBS} {_DID}\b
        (?<!wanted)(?<!missed)(?<!we let)(?<!'ve got)(?<!we got)
    |^(?:just |already )?(?:sent|replied|responded|checked|forwarded|followed|dm'?d)\b
    |\b(?:thanks|thank you) for (?:the|your) (?:dm|screenshot|photo|picture|pic)
    |\bcheck your (?:dms?|direct messages?)\b|\bcheck your inbox\W*$|\bwe (?:reply|respond) to your
    |\b(?:dm|message) (?:sent|received)\b
    |\b(?:give|allow|bear with) (?:me|us) (?:just )?(?:a|one|\d) (?:few |couple )?(?:moment|min|sec)
    |\b(?:one|just a) (?:moment|minute|sec)\b|\bwhile i\b|\b(?:i'm|i am|we're) (?:reporting|looping|forwarding|checking)"""
)
_STATE_OF_THINGS = _pattern(
    rf"""\b(?:outage|known (?:issue|problem|bug)|aware of (?:the|this|an?|some|it)|eta\b|back (?:up|online|on track
        |to normal|in stock)|up and (?:running|working)|sold out|out of stock|no (?:other )?report|any report)
    |(?:'re|'s|'m| is| are| am){_ADVERBS} (?:working (?:\w+ )?(?:on|to (?:fix|resolve|restore|correct))
        |investigating|on the case|looking into|monitoring|waiting (?:on|for)|aware)\b
    |\b(?:we|they)(?:'re| are){_ADVERBS} (?:experiencing|having)\b
    |(?:'re|'s| is| are| be){_ADVERBS} (?:fixed|resolved|restored|available now|currently \w+ing|sorted|down|delayed|cancell?ed|on[ -]time|full
        |scheduled|expected|estimated|boarding|departing|landing|arriving|en route|in the air|closed|underway
        |being \w+|(?:re)?booked|confirmed|all set|on (?:its|the|their|your) way|wheels up)\b
    |(?:'re|'s| is| are| should(?: be)?| can| has| have) now\b|\b(?:is|are|be|'s) [\w ]{{1,30}} now\b(?<!right now)
    |\b(?:will|'ll|should) [\w' ]{{0,40}}\b(?:soon|shortly|momentarily|on time|in (?:about |a few )?\d* ?min)
    |\b(?:has|have|'s|'ve){_ADVERBS} (?:departed|landed|arrived|left|shipped|expired|ended|started|changed)\b
    |\b(?:due to|because of|caused by)\b[\w ]{{0,30}}\b(?:weather|traffic|atc|mechanical|maintenance|crew|volume
        |incident|issues?|problems?|demand|fault)|\bis the (?:reason|cause)\b|\bhigher than (?:normal|usual)
    |^(?:it|this|that)(?:'s| is) (?:due|because)\b|^you(?: have| are|'re|'ve got) (?:the|an?|in|on|\d+|number)\b(?! (?:great|good|wonderful|nice|best|option|right))
    |(?:^|, |\bthat )(?:your|the|that|this) (?:\w+ )?(?:flight|plane|aircraft|train|bags?|order|parcel|package|delivery|case|ticket
        |refund|payment|account|booking|reservation|seat|delay)(?:'s| (?:is|are|has|isn't|shows|left|leaves|departs|arrives))\b"""
)
_PAST = _pattern(r"\b(?:was|were|wasn't|weren't|(?:has|have|had|'s|'ve)(?:n't| not| \w+)? been)\b")
_SUPPOSING = _pattern(
    r"\b(?:if|once|when|whenever|unless|until|in case|as long as|make sure|whether|may|might)\b"
)
_WISHING = _pattern(r"\b(?:hope|hopefully|sorry|apolog\w+|regret|want|understand)\b")
_ASKING = re.compile(r"\?\W*$")


def timeless(sentence: str) -> str:
    """Take the day out of a greeting, a question or a courtesy, which mean the same without it."""
    sentence = _TIME_OF_DAY.sub("Hello", sentence)
    return (
        _THAT_DAY.sub("", sentence) if is_courtesy(sentence) or _ASKING.search(sentence[-12:]) else sentence
    )


def was_true_once(sentence: str) -> bool:
    text = sentence.lower().replace("’", "'")
    if _DATED.search(text) or (_WHEN.search(text) and not _OPENING_HOURS.search(text)):
        return True
    # A condition asserts nothing: "if your flight is delayed" suits any day.
    supposing = _SUPPOSING.search(text)
    asserted = text[: supposing.start()] if supposing else text
    if _SEEN_OR_DONE.search(asserted):
        return True
    if _ASKING.search(text[-12:]):
        return False
    wishing = _WISHING.search(asserted)
    if wishing and not re.search(
        r"outage|\b(?:but|due to)\b|[,;] (?:we|our|it|the|your)\b", asserted[wishing.end() :]
    ):
        asserted = asserted[: wishing.start()]
    return bool(_STATE_OF_THINGS.search(asserted) or (_PAST.search(asserted) and not is_courtesy(text)))
