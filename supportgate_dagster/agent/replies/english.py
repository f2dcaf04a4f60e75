"""The few English words that cleaning must know even for a brand with no history. No names are listed."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = _words("a an the your our my their its any some every each another this that these those no")
PREPOSITIONS = _words(
    "to for with from by of about at on in into onto under over via through like as than and or between "
    "near without after before during until"
)
SUBJECTS = _words("i we you it they there this that please pls plz")
AUXILIARIES = _words(
    "am is are was were be been has have had do does did can could will would shall should may might must "
    "isn aren wasn don doesn didn won couldn wouldn shouldn haven hasn"
)
# What may stand alone as a sentence, or before a comma at its start.
INTERJECTIONS = _words(
    "hi hello hey heya hiya howdy greetings welcome thanks thank thx cheers sorry apologies congrats "
    "congratulations yes yeah yep yup no nope ok okay alright sure oh ah aw aww awww hmm hmmm hm uh oops "
    "whoops yikes ouch wow whoa woah yay woohoo hooray phew haha ugh well so now then also again first "
    "second next last lastly finally still however otherwise meanwhile instead plus but and anyway though "
    "please unfortunately regrettably sadly currently actually alternatively additionally generally usually "
    "normally typically sometimes hopefully honestly absolutely definitely certainly exactly indeed great "
    "awesome perfect excellent wonderful fantastic amazing brilliant lovely nice cool sweet good beautiful "
    "enjoy understood gotcha noted agreed anytime correct right remember note therefore hence thus moreover "
    "furthermore kindly"
)
# What may follow a greeting, thanks or a comma without being a name.
NOT_NAMES = (
    DETERMINERS
    | PREPOSITIONS
    | SUBJECTS
    | INTERJECTIONS
    | (AUXILIARIES - _words("will may don"))
    | _words(
        "all everyone everybody folks guys y team friend friends too either yet etc here us me them both "
        "much very really just what when where which who why how if let not back aboard onboard home "
        "anyways glad happy soon today tonight later asap more one ever always never first though huh eh"
    )
)
