"""Statements that were true only once: of one day, one incident, or what an agent saw and did in one case.

Tense gives most of them away: a rule or a step is in the simple present, and a report is not.
"""

import re

from supportgate_dagster.agent.replies.purpose import is_courtesy


def _pattern(source: str) -> re.Pattern[str]:
    """Matches lower-case text. A space in the source is a space; line breaks and their indents are not."""
    return re.compile(re.sub(r"\n *", "", source))


_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|march|april|june|july|aug(?:ust)?"
    r"|(?:sept?|nov|dec)(?:ember)?|oct(?:ober)?)"
)
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_CLOCK = r"\d\d?(?::\d\d ?[ap]?|(?:\.\d\d|\d\d)? ?[ap]\.?m|[ap]\b)"
_WE = r"\b(?:we|i)"
_BE = r"(?:'re|(?<!let)'s|'m| is| are| am)"
_ADVERBS = r"(?: (?:just|already|now|also|\w+ly|still|all|gone ahead and|went ahead and))*"
_DID = (
    r"(?:\w+[^e\W]ed|sent|made|put|got(?:ten)?|dm|let|given|gave|taken|took|done|found|left|set|reset|told"
    r"|spoken?|had|saw|thought|paid|went|ran|heard)"
)
# These end in -ing without telling of anything that is going on.
_NO_ACTIVITY = (
    r"\w*thing|during|looking forward|(?:hop|blush|listen|wish|will|frustrat|disappoint|amaz|excit|interest"
    r"|concern|troubl|upsett|annoy|confus|outstand|surpris|alarm|disturb|dishearten|heartwarm|stunn)ing"
)

_THAT_DAY = re.compile(r",? (?:for )?(?:today|tonight|this (?:morning|afternoon|evening))\b(?!['’])", re.I)
_TIME_OF_DAY = re.compile(r"^(?:good )?(?:morning|afternoon|evening|eve)\b(?= ?[,.!]|$| there)", re.I)
_FAREWELL = re.compile(r"(\bhave an? \w+ )(?:morning|afternoon|evening|night|weekend)\b", re.I)

_OPENING_HOURS = _pattern(
    rf"""\b(?:{_CLOCK}m?\.?|{_WEEKDAY}s?|\d) ?(?:-|–|to|and|until|through|thru) ?
        (?:{_CLOCK}|{_WEEKDAY}|midnight)
    |\b(?:every|each|daily|weekdays|hours are)\b"""
)
_WHEN = _pattern(rf"\b(?:{_WEEKDAY}\b|{_CLOCK})")
_DATED = _pattern(
    rf"""\b(?:today|tonight|tomorrow|yesterday|earlier(?! flight| version)|{_MONTH}|may \d+|20[0-4]\d
    |(?:this|last|next) (?:morning|afternoon|evening|night|week|weekend|month|year|summer|winter|fall
        |(?:holiday )?season)
    |(?:days?|hours?|minutes?|weeks?) ago|as of now|the \d\d?(?:st|nd|rd|th)(?! party)
    |(?:on|by|until) \d\d?/\d\d?|christmas|thanksgiving|halloween|new year|black friday|(?:happy|the) holidays
    |(?:happy|your) (?:\w+ )?(?:birthday|anniversary|honeymoon|wedding)
    |(?:great|good|nice|wonderful|lovely|your) (?:weekend|night|evening|afternoon|morning|holiday)
    |hurricane|storms?|condolences|your loss)\b"""
)
_SEEN_OR_DONE = _pattern(
    rf"""{_WE}(?:'m|'re| am| are| do| can)?{_ADVERBS}(?: not| don't| do not)? (?:see(?:ing)?|show(?:ing)?)\b
        (?! (?:how|what|why|where|you (?:again|soon|on|a))\b)
    |(?:^|, |\bbut )(?:it|this|that) (?:looks like|appears|shows|seems|does(?:n't| not) (?:look|appear))\b
    |^looks like\b|\brecords? (?:show|indicate)
    |\b(?:upon|after|as) (?:check|review|look)(?:ing|ed)|\b(?:is|are|'s) (?:\w+ly |now |still )?showing\b
    |{_WE} did (?!not|it)|(?<!glad )(?<!sorry ){_WE}(?:'ve| have| had)?{_ADVERBS} {_DID}\b
        (?<!wanted)(?<!missed)(?<!we let)(?<!'ve got)(?<!we got)
    |^(?:just |already )?(?:sent|replied|responded|checked(?! \w*bag| lug)|forwarded|followed|dm'?d)\b
    |\b(?:thanks|thank you) for (?:the|your) (?:dm|screenshot|photo|picture|pic)
    |\bcheck your (?:dms?|direct messages?)\b|\bcheck your inbox\W*$|\bwe (?:reply|respond) to your
    |\b(?:dm|message) (?:sent|received)\b|\b(?:deleting|removing|delete|remove) (?:the|your) (?:tweet|image)
    |\b(?:give|allow|bear with) (?:me|us) (?:just )?(?:a|one|\d) (?:few |couple )?(?:moment|min|sec)
    |\b(?:one|just a) (?:moment|minute|sec)\b|\bwhile i\b
    |\b(?:links?|steps|instructions) (?:from )?above\b|\bas (?:\w+ly )?(?:mentioned|discussed|promised)\b"""
)
_GOING_ON = _pattern(
    rf"""(?<!\w you){_BE}(?:n't| not)?(?! (?:constant|continu\w+)ly){_ADVERBS}
        (?: (?!{_NO_ACTIVITY})\w{{2,}}ing\b)
    |\bcurrently\b|(?:{_BE}| has| have) still\b|\bat (?:this time|the moment)\b|\bas yet\b
    |\b(?:we|i)(?: \w+'t| do not| \w+ly)? expect (?:to|any|no|cancel\w+|delays?)\b"""
)
_STATE_OF_THINGS = _pattern(
    rf"""\b(?:outage|known (?:issue|problem|bug)|aware of (?:the|this|an?|some|it)|et[ad]\b
        |back (?:up and|online|on track|to normal|in stock)|up and (?:running|working)|sold out|out of stock
        |no (?:other )?report|any report|any (?:moment|minute) now)
    |(?:{_BE}| be){_ADVERBS} (?:fixed|resolved|restored|available now|sorted|down|back up|delayed|cancell?ed
        |on[ -]time|full|scheduled|expected|estimated|en route|in the air|closed|underway|backlogged|aware
        |(?:re)?booked|confirmed|all set|set for|on the case|on (?:its|the|their|your) way|wheels up)\b
    |\bbe (?:boarding|departing|landing|arriving)\b
    |(?:{_BE}| should(?: be)?| can| has| have) now\b|\b(?:is|are|be|'s) [\w ]{{1,30}} now\b(?<!right now)
    |\b(?:will|'ll|should) [\w'#, ]{{0,50}}\b
        (?:(?<!as )soon|shortly|momentarily|on time|in no time|in (?:about |just )?(?:a few|\d+) min)
    |\b(?:has|have|'s|'ve){_ADVERBS} (?:departed|landed|arrived|left|shipped|expired|ended|started|changed
        |received)\b
    |\b(?:due to|because of|caused by)\b[\w ]{{0,30}}\b(?:weather|traffic|atc|mechanical|maintenance|crew
        |volume|incident|issues?|problems?|demand|fault)
    |\bis the (?:reason|cause)\b|\bhigher than (?:normal|usual)|^(?:it|this|that)(?:'s| is) (?:due|because)\b
    |^you(?: have| are|'re|'ve got) (?:the|an?|in|on|\d+|number|eligible)\b
        (?! (?:great|good|wonderful|nice|best|option|right))
    |^(?:since|because|as) you(?:'re| are| have| {_DID})\b
    |(?:^|, |\bthat )(?:your|the|that|this) (?:\w+ )?(?:flight|plane|aircraft|train|bags?|order|parcel|package
        |delivery|case|ticket|refund|payment|account|booking|reservation|seat|delay)
        (?:'s| (?:is|are|has|does|isn't|shows|left|leaves|departs|arrives))\b"""
)
_PAST = _pattern(r"\b(?:was|were|wasn't|weren't|(?:has|have|had|'s|'ve)(?:n't| not| \w+)? been)\b")
_SUPPOSING = _pattern(
    r"""\b(?:if|once|when|whenever|while|unless|until|in case|as (?:long|soon) as|(?:make|making|be) sure
    |ensure|check that|whether|may|might|means|sometimes|usually|typically|normally
    |(?:let (?:us|me) know|tell (?:us|me)))\b
    |(?<=\w) (?:what|which|how|where)\b"""
)
_WISHING = _pattern(r"\b(?:hope|hopefully|sorry|apolog\w+|regret|want|understand|glad|happy|love)")
_GOES_ON_TO_REPORT = _pattern(
    r"outage|\b(?:but|due to)\b|[,;] (?:we|our|it|the|your)\b|we(?:'re| are) \w+ing"
)
_ASKING = re.compile(r"\?\W*$")


def timeless(sentence: str) -> str:
    """Take the day out of a greeting, a question or a courtesy, which mean the same without it."""
    sentence = _FAREWELL.sub(r"\1day", _TIME_OF_DAY.sub("Hello", sentence))
    is_harmless = is_courtesy(sentence) or _ASKING.search(sentence[-12:])
    return _THAT_DAY.sub("", sentence) if is_harmless else sentence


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
    if wishing and not _GOES_ON_TO_REPORT.search(asserted, wishing.end()):
        asserted = asserted[: wishing.start()]
    is_past = _PAST.search(asserted) and not is_courtesy(text)
    return bool(is_past or _GOING_ON.search(asserted) or _STATE_OF_THINGS.search(asserted))
