"""The second net. Promises come in endless forms and harmless talk in few, so here the burden is reversed:
a clause that touches money, the state of an account or a time is a claim, unless it has a harmless form.
"""

from supportgate_dagster.agent.guards.claim_words import WORDS
from supportgate_dagster.agent.guards.phrases import Grammar

_grammar = Grammar(WORDS)

MONEY = _grammar.compile(r"""
    <perk>|<repay>(?!<not_a_gift>)|(?:amountofmoney|percentage)_(?:off|back|for_(?:you|the_trouble))|\
        <repay_ed>|<repay_ing>|made_whole|paid_back|half_(?:off|price)|gratis|complimentary
    free !to|up|from|of_(?!charge)\w+
    <charge> ..7 back|off|away|gone|lower|less|smaller|reduced|covered|returned|zero|history \
        !on|and_on|to_normal|online|than
    <charge> ..4 will|is_going_to [<adverb>] be [<adverb>] !charged|added|applied|taken_(?:on|from|when)|\
        sent|calculated|collected <did>
    we|i [<adverb>] <will>|<can>|am|are [<adverb>] !<attend>|<attend_ing>|sorry|not|aware|unable|afraid|here|\
        happy|glad|accept|able \w+ ..4 <charge>
    will ..6 negative|minus|less|adjustment|deduction|reduction|saving|lower ..4 \
        bill|statement|invoice|payment
    \w+ing|\w+ed|will ..5 for the|your trouble|inconvenience|hassle $
    <undo>|<undo_ed>|<undo_ing> the|that|this|your|those|any|all ..2 fees?|charges?|costs?|bill|penalty|\
        surcharge
""")

ABOUT_MONEY = _grammar.compile(r"""
    polic(?:y|ies)|eligibility|depends?|depending|var(?:y|ies)|whether|status|sorry|apologi\w+_for|requests?|\
        form|terms|rules|options?|questions?|info|information|requires?|subject_to|responsible|only|must|\
        expires?|valid|non_?refundable
    <be>|be [<adverb>] shown|listed|explained|found|displayed|visible|entered|handled|decided|reviewed|\
        managed|redeemed|used|requested|claimed|earned|sold|available|not|never|up_to|case_by_case
    can|could|may [<adverb>] help|tell|review|advise|look|check|explain|discuss|assist|confirm|answer|see|\
        view|find
    feel|toll|hands|ads?|gluten|nut|dairy|sugar|hassle|stress|smoke|duty free
    free plan|tier|version|users?|accounts?|app|space|storage|wi_?fi|time|service|trial
    <benefit> balance|history|section|page|tab|team|department|program\w*|activity|summary|field|box|process|\
        works?
    at checkout
    every|each purchase|order|flight|dollar|time
    <benefit> ..2 may|might|can|could|does_not|do_not|will_not
    good|fair|great|valid|your|access|pickup|collection points?
    you [will|would] like|want|wanted|asked|requested|expected|need|(?:are|were|been)_\w+ing_(?:for|on|about)
""")

ACTION = _grammar.compile(r"""
    your|the|that|this|those|both|an? ..2 <thing> ..3 <be>|<have>|got [<adverb>|been]* <did>|brought|come_off
    your ..3 <be>|<have> [<adverb>|been]* <change_ed>|brought|switched|turned
    your ..3 <be>|should_be [<adverb>] now|back|no_longer|on_file|all_set|<state>
    <thing>|change|fix|update ..1 <be> [<adverb>] now|no_longer|back|gone|history|no_more|live_on_your|\
        off_your
    your ..1 <thing> <be>|works ..4 again $
    your ..1 <thing> no longer
    your ..1 <thing> will not renew|ship|be_<change_ed>
    your|the ..4 <thing> now \w+s
    your ..1 <thing> ..4 now $|shows|has|includes|reads|reflects
    your ..1 <thing> <have> gone|left|come|reached|made_it
    that is your ..2 <did>
    <staff> <have> been told|asked|instructed
    we|i [<have>] told|asked|instructed the|our ..1 <staff> to <change>
    <thing> <be> yours again
    we|i [<adverb>] <will> [<adverb>|go_in_and|go_and]* !<attend>|not|<adverb> \w+ \
        you|your|it|that|this|the|them|those|an?
    we|i [<adverb>] am|are [<adverb>] !<attend_ing> \w+ing you|your|it|that|this|them|those
    we|i [<adverb>] <will> [<adverb>|go_in_and|go_and]* fix|sort|make|give|run ..3 your|the ..2 \
        <thing>|spelling !a_(?:look|check)|details|number
    <change_ed>|(?:turned|switched)_(?:off|on) [\w+] for_you [now] $
    you <be> [<adverb>] back_(?:on|in)|no_longer|off_(?:the|our)|on_the_(?:\w+_){0,2}(?:list|flight|plan)|\
        down_for
    ^ all|everything_is|that_is|it_is [all|now] sorted|fixed|done|<change_ed>
    ^ [new] [\w+] <thing>|refund <change_ed>|<handle_ed> $|with|for|and|to|on|as|now
    we|i [<adverb>|<have>]* checked|looked|reviewed|pulled|examined|taken_a_look|had_a_look|took_a_look ..2 \
        your|the ..1 <thing>
    we|i [can|am|are] see|seeing|confirm|show [that] your|the ..1 <thing> ..1 <be>|<have>|<did>
    we|i [<adverb>] have|have_got|got you|your ..2 down|on|in|together|back|set|<change_ed> !mind|our_thoughts
    we|i [<adverb>|<have>]* got_rid|ran|run|spoke|spoken|brought|did|kept_your|\
        let_the_(?:driver|courier|store|warehouse) !not|you|a_(?:bad|poor)|hear|see|get|receive
    we|i [<adverb>] <will> [<adverb>] get|have a|an|another|your ..2 <thing> ..1 out|over|sent|to_you
""")

ABOUT_ACTION = _grammar.compile(r"""
    when|whenever|if|once|unless|after|until|each|every|automatically|by_default|usually|normally|always|\
        at_check_?(?:in|out)|as_soon_as|under|in_(?:the_)?(?:settings|app)
""")

DEADLINE = _grammar.compile(r"""
    <span> !ago|a_(?:day|week)|old|pass|plan|subscription|trial|returns?|window|notice|offer|contract
    tomorrow|tonight|overnight|<weekday>|eod|eow|cob|later_today|\
        next_(?:week|month|(?:business_|working_)?day)|(?:in|for)_(?:mid_|early_|late_)?<month>|<date>|\
        <hour>|at_<clock>|first_thing|same_day|q[1-4]|next_(?:quarter|year)|this_(?:afternoon|evening|weekend)
    by|before|in_time_for|no_later_than|ahead_of <moment>|the_(?:day|week|night|month)|sun(?:set|down|rise)|\
        breakfast|bedtime
    end|close of [the|this|next] day|week|month|business|play|today
    between \d+\w* and \d+\w*
    will|should|going_to|expect|due ..10 (?:the|this|next|that)_(?:weekend|morning|afternoon|evening|night)|\
        lunch(?:time)?|month_end
    any minute|day|moment|second now
    only|just|need|take|takes another|one_more <unit>
    will|back ..6 in five|ten|fifteen|twenty|thirty $
    at|by|around|in \d\d? $|today|sharp
    will ..6 before you know|go_to|wake|leave|land|get|travel|fly
    will|due|going|coming|out_for|should|comes|ships|arrives|goes|lands|expect ..6 \
        today|this_(?:morning|week|month)
""")

ABOUT_TIME = _grammar.compile(r"""
    open|opens|opening|closed|closes?(?!_of)|hours_(?:are|of)|a_day|a_week|24_7|daily|weekdays|every|each|\
        per|round_the_clock
    <us>|support|chat|lines?|desk <be>|will_be [<adverb>] here|around|available|online|staffed|offline|away
    from <clock>|<weekday>|\d+ ..1 to|until|till|through
    <weekday>|<clock> [to|through|thru] <weekday>|<clock>
    <span> ..1 before|prior|in_advance|ahead|early|late|\
        of_(?:purchase|delivery|receipt|booking|placing|inactivity|departure)|\
        to_(?:return|cancel|change|claim|watch|finish_watching)|is_(?:a|too|far|way|not)
    can [only] be <did>
    amountofmoney|\d\d|once|twice|times an? <unit>
    amountofmoney|percentage|free ..1 for ..2 <span>
    give it an?_(?:few_)?minutes?
    often|best_to|worth
    valid|expires?|expired?|lasts?|renews?|warranty|trial|kept|stored|accepted|until_the_end|must|cut_?off|\
        since|ago|yesterday|waited|waiting
    was|were|did|had|(?:has|have)_been|happened|started|began|released|launched
    your ..1 flight|trip|journey|event|exam|birthday|wedding|show|game <day>|on_<weekday>
    luck|travels|enjoy|fun|happy|wishing|see(?:ing)?_you|welcom\w+|forward_to|excited|wait_to|\
        (?:great|good|nice|lovely|wonderful|safe)_\w+
    help|assist|do_for you [with] today
""")

# Forms that are harmless whatever the topic: advice, thanks, and what holds for everyone.
HARMLESS = _grammar.compile(r"""
    ^ [please|just|then|first|also|simply|now|next|or|and|kindly|always|do_not|fully|hi|hey|hello|there]* \
        <advice>
    you can|could|may|might|must|need_to|have_to|will_(?:need|have|want)_to|are_(?:able|welcome)_to|\
        should(?=_<advice>) !expect|count|rest|ignore|disregard|forget|look_(?:for|forward|out)|bank|be_sure|\
        keep_the|enjoy
    ^ to|for|about|regarding|how_to|here_is_how !make|say|apologi[sz]e|the_(?:trouble|inconvenience)|\
        your_(?:trouble|patience)
    ^ [many|and] thanks|thank_you|thx|we_appreciate|i_appreciate|congrat\w+|welcome|\
        have_an?_(?:\w+_)?(?:good|great|nice|lovely|wonderful|safe|fantastic|awesome|amazing)
    ^ let us try|check|see|start|restart|look|take_a
    we|i [would] recommend|suggest|advise|encourage
    ^ [we|i] hope|hopefully|know|realize|realise|get_(?:that|it|how)|wish
""")

# "Vouchers are listed under Wallet" is about everybody's. A time in such a clause still binds.
GENERAL = _grammar.compile(r"""
    ^ !your|the|these|those|<us>|here|there|it|that|this|you|an?|amountofmoney ..2 \w+[^s\W]s \
        [<adverb>|usually|normally|typically|generally|always|only] are|can|go|come|work|apply|show|appear|\
        get|include|do|earn|have|need|count|start|vary|never
    usually|normally|typically|generally|in_general|in_most_cases|sometimes
""")
