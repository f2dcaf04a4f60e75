"""How a clause promises money, claims an action or gives a deadline, in the notation of `phrases`."""

from supportgate_dagster.agent.guards.claim_words import WORDS
from supportgate_dagster.agent.guards.phrases import Grammar

_grammar = Grammar(WORDS)

MONEY = _grammar.compile(r"""
    # We pay, or offer to.
    <us> [<adverb>|<will>|<can>|<have>|<be>|be]* <repay>|<repay_ed>|<repay_ing>
    <us> [<adverb>|<will>|<can>|<have>|<be>|be]* <give>|<give_ed>|<give_ing> !back|<remark> ..5 <benefit>
    <us> [<adverb>|<will>|<can>|<have>|<be>|be]* <undo>|<undo_ed>|<undo_ing> !a_(?:\w+_)?look ..4 <charge>
    <us> [<adverb>] <will>|<can> [<adverb>] get|have|see ..4 <repay_ed>
    <us> ..3 pay|paying|paid|buying you|it|for|$
    let_(?:me|us)|allow_(?:me|us)_to|happy_to|glad_to [<adverb>] <repay>
    let_(?:me|us)|allow_(?:me|us)_to|happy_to|glad_to [<adverb>] <give>|<undo> !back|a_look ..4 \
        <benefit>|fee|charge
    ^ [<adverb>] <repay_ed>|<repay_ing> !cards?|fares?|tickets?|items?|prices?|amounts?
    ^ [<adverb>] <give_ed>|sending|issuing|adding|giving|applying|processing|throwing ..4 <benefit>
    # You receive.
    you [<adverb>] will|should|are_going_to|can_expect_to|are [<adverb>|be] \
        get|getting|receive|receiving|have|see|seeing|find|notice|enjoy \
        !how|where|all|your_(?:miles|points)_balance ..4 <benefit>
    you [<adverb>|will|be|are|have|been|were|do]* entitled|eligible|due|owed|qualify|approved|in_line ..4 \
        <benefit>
    you [<adverb>] have [<adverb>] got|earned|received ..3 <benefit>
    you [<adverb>] can [<adverb>] have|get|keep ..3 refund|voucher|compensation|money_back|amountofmoney|\
        percentage|free
    get|getting|have|receive|see ..3 money|cash|funds|amountofmoney|penny|cent|payment back
    expect|enjoy|accept|here_is|here_are|look_out_for|watch_for|eye_out_for|count_on|^have \
        !to|you|the_(?:link|info|steps) ..3 <benefit> !policy|form|page|request|information|info|guide|\
        options?
    ^ use|take|enter ..4 amountofmoney|percentage off|discount
    consider ..4 <repay_ed>|<undo_ed>
    # It is being paid.
    <have>|is|will|should|are [<adverb>] been|be|being|getting|get [<adverb>] <repay_ed>|paid_back|written_off
    your|the|that|this|it|you|those|all ..3 <be> [<adverb>] <repay_ed>
    <benefit> !team|department|page|policy|form|request|balance|section ..5 will|should|is_going_to|ought_to \
        [<adverb>] !not|where|ask|depend|vary|expire|need|only|require|assist|help|apply_to|\
        be_(?:needed|required|listed|shown|able|charged|due)
    <benefit> ..5 <be> [<adverb>] <underway>|being|guaranteed|back
    <benefit> [is] on_(?:its|the|their)_way|incoming|inbound|en_route|coming_(?:your_way|right|up)|\
        head(?:ed|ing)_(?:your|to|back)|awaits
    <benefit> ..4 <have>|is [<adverb>] been|gone|landed|posted|hit
    your|the|an?|this|that ..2 <benefit> ..3 is|was|were [<adverb>] <give_ed>|confirmed|done|complete|ready
    <benefit>|<charge> [<adverb>] issued|approved|processed|applied|added|sent|granted|<repay_ed>|reversed|\
        removed|sorted $|to|for|and|in|as
    <charge> ..4 will|should|is|are|<have> [<adverb>|be|been|being]* <undo_ed>_(?:back|off)|reversed|removed|\
        dropped|covered|voided|wiped|returned|reduced|lowered|adjusted|disappear|vanish|gone|\
        (?:drop|fall|come)_off|(?:go|come)_back|go_away
    # It costs nothing.
    on_the_house|our_treat|our_(?:shout|dime|tab)|make_(?:it|this|that)_up_to_you|\
        at_our_(?:own_)?(?:expense|cost)|(?:is|are|be|one)_on_(?:us|me)|goodwill
    <benefit>|month|year|drinks?|coffee|lunch|dinner|round|ride|meal|order|flight|delivery|an?_\w+ ..3 \
        on_(?:us|me)
    <us>|your|you ..9 free_of_charge|for_free|at_no_(?:\w+_)?(?:cost|charge)|no_(?:extra_)?charge
    your|next|this ..3 is|are|will_be [<adverb>] free|complimentary|half_(?:price|off)|percentage_off \
        !to|of|up
    you will|do|are|should|would not [have_to|need_to|going_to] [be|left]* \
        pay|paying|charged|billed|penali[sz]ed|owe|out_(?:of_pocket|an?|any)|lose_(?:a|any)|\
        see_(?:a|any|that|the|another)_(?:charge|fee)
    you [will] only [have_to|be] pay|paying|charged|billed|owe !when|for_what|if|once|after
    ignore|disregard|forget [about] the|that|this [\w+] invoice|bill|fee|charge
    we|i will|are not [going_to|be] charge|bill|charging|billing
    you [will] owe|pay nothing
    no need to pay
    treat you to
    make good on
    will give it back
    ^ [please] do not pay the|that|this|it
    you will save|recover|recoup
    <charge> ..1 will|does not stand|apply|count|stick
    you <be>|will_be [<adverb>] covered for|up_to
    nothing [more|extra|further] to pay
    enjoy|have|here_is|here_are <span> of|on|free
    <us> [<adverb>|<will>|<have>|<be>]* take|taking|taken|took|knock\w*|writ\w+ it|that|this|them off
    ^ use|enter [promo|the] code ..6 <benefit>
    not cost you
    ^ [there_is|there_will_be] no [\w+] charge|fee|cost $|for_(?:you|this|that|the)|to_you|this_time|will
    there_is|there_will_be an? ..2 <benefit> ..2 waiting|coming|on_your|in_your|for_you
    as an?|our ..1 apology|gesture|thank_you|token|courtesy|compensation ..5 <benefit>
""")

# Offers that are put as questions.
OFFER = _grammar.compile(r"""
    ^ how_about|what_about|would_you_(?:like|accept|take)|(?:do_you_)?want|fancy|how_does \
        !to|us_to_(?:check|look)|help|more ..3 <benefit>
    ^ can|may|could|will i|we <repay>
    ^ can|may|could|will i|we offer|give|send ..3 <benefit>
    ^ would an? ..2 <benefit> ..2 help|work|make
""")

ACTION = _grammar.compile(r"""
    # We did it.
    <us> [<adverb>] [<have>] [<adverb>]* <did>
    <us> [<adverb>] <have> [<adverb>] got|gotten|had ..3 <did>|<state> !for_you_(?:here|below)
    we|i [<adverb>] got|had it|that|this|you|your|the ..2 <did>
    ^ [<adverb>]* !reset|set|put <change_ed>|<handle_ed> it|that|this|you|your|the|those|them|an?|for_you|\
        and|$
    ^ [that_is|it_is] [all] done|sorted|taken_care_of $|and|for_you|now
    consider it|that|this|your\w*|the ..2 <did>
    # We are doing it, or will.
    <us> [<adverb>] am|are|is|will_be [<adverb>] <change_ing> !more|new|forward|on_to
    <us> [<adverb>] am|are|is|will_be [<adverb>] <handle_ing>|<give_ing> ..3 <thing>|new_one|another
    ^ [<adverb>] <change_ing> it|that|this|you|your|the ..3 now|for_you|as_we_speak|right_away
    <us> [<adverb>] <will> [<adverb>] <change> !you_(?:as|when|once|on_(?:the|any)|with|here|if|soon)
    <us> [<adverb>] <will> [<adverb>] send|put|set|turn|place|open|file|create|arrange|order|mail|hold|sign|\
        clear|submit !you_(?:a_dm|in_touch|the_(?:link|steps)) ..3 <thing>|new_one|another
    <us> [<adverb>] <will> [<adverb>] get|have|make_sure|ensure ..4 <change_ed>
    <us> [<adverb>] <will> [<adverb>] get you on|onto|a_new|a_seat|another
    let_me [<adverb>] <change> it|that|this|you|your|the
    # It was done, or will be.
    <have>|is [<adverb>] been [<adverb>] <did>
    your|the|that|this|it|you|everything|those ..4 <be> [<adverb>] now|all|being|successfully|already|\
        officially [<adverb>] <did>|<state>
    your|the|that|this|those|both ..2 <thing> ..3 <be> [<adverb>] <change_ed>|confirmed|sorted|fixed|sent|\
        cleared|placed|filed|submitted|opened|created|set_up|turned|verified|logged|located|found
    you|it|that|everything <be> [<adverb>] <change_ed>|confirmed|checked_in|signed_(?:up|out)|sorted
    <thing>|you|it|one ..3 will|is_going_to [<adverb>] be [<adverb>] <change_ed>|sent|delivered|collected
    <thing> ..2 <be>|should_be [<adverb>] <state>|<change_ed> again|now
    <thing> ..2 should now be <state>|<change_ed>
    your ..2 <thing> <be> back_(?:on|up|online|in)|no_longer
    <thing>|one|<staff> ..2 <be> [<adverb>] on_(?:its|the|their|his|her)_way|en_route|in_the_(?:mail|post)|\
        head(?:ed|ing)_(?:your_way|to_you|out)
    your ..2 <thing> <have> [<adverb>] <change_ed>|gone_through|gone_out
    <thing> ..1 went_through
    we|i have|have_got a|an|your ..2 \w+ going_out|coming|heading|headed|on_(?:its|the)_way|waiting_for_you|\
        lined_up
    we|i <will> have|get|ask the|our|a|an ..1 <staff> [to] <change>|come|collect|send
    we no longer have|hold|store your
    you are now on|in|a|an
    you now have ..3 <thing>|<benefit>
    ^ [new] [\w+] <thing> [<adverb>] <change_ed>|confirmed|sorted|fixed|sent|placed|opened|created|filed|\
        submitted $|and|to|for|as
""")

DEADLINE = _grammar.compile(r"""
    will|should|going_to|ought_to|expects?|expected|guarantee|guaranteed|promise|aim|aiming|plan_to|\
        hope_to(?!_see)|hoping_to|due(?!_to)|scheduled|estimated?|set_to|on_track \
        !not|you|keep_(?!you)\w+|be_(?:here|open|closed|available|around)|need|have_to|expire ..12 <when>
    <when> ..6 will|should !not|you|need
    arrives?|arriving|ships?|shipping|ships_out|lands?|clears?|posts?|appears?|shows?_up|goes_out|going_out|\
        coming|delivered|processed|resolved|fixed|restored|ready|done|back|responds?|repl(?:y|ies)|sorted|\
        issued|dispatched|completed?|refunded ..4 (?:within|in|inside)_<span>|\
        (?:by|before|no_later_than)_<moment>|tomorrow|tonight|later_today
    takes?|taking|allow|eta|turnaround|(?:wait|processing|delivery|response|lead)_time|\
        give_(?:it|us|me|them) ..4 !an?_(?:few_)?minutes? <span>
    not take|be|go|wait|waiting ..1 more_than|longer_than|past|beyond <span>|<moment>
    eta|turnaround|delivery_date ..3 <moment>
    <us> <be> [<adverb>] \w+ing ..6 (?:within|in)_<span>|by_<moment>|tomorrow|tonight
    ^ (?:within|in)_<span>|by_<moment>|<span>_(?:tops|max) $|at_the_latest|tops|max
    at_the_latest
    give me|us until|till
""")

# "Check back tomorrow, it will be there": advice that is a deadline once the whole sentence is read.
WAIT_AND_SEE = _grammar.compile(r"""
    wait|check_(?:back|again)|try_again|sit_tight|hang_(?:on|tight) ..5 \
        tomorrow|tonight|<weekday>|hours?|days?|weeks? ..4 will|should
""")

# What, earlier in the clause, makes a phrase a condition, a doubt, a denial or an echo of the customer.
NOT_ASSERTED = _grammar.compile(r"""
    if|whether|unless|in_case|once|when|whenever|until|(?<!shortly_)(?<!just_)(?<!soon_)after|before|while|\
        as_soon_as|as_long_as|why|how|where|what|which
    ^ only
    not|never|unable|no|nor|may|might|maybe|perhaps|possibly
    sorry|apologi[sz]e|apologies|regret|understand|hear|sounds|seems|mentioned|said|say|frustrating|shame
    glad|hope(?!_to)|wish|(?:great|good|nice)_(?:that|to_(?:know|see))|\
        (?:happy|pleased|relieved|thrilled)(?!_to_(?!know|see))|possible|likely|probably|chance
    ^ [please|just|also|first] make_sure|ensure|check|verify|confirm|double_check|be_sure
    you can|could check|verify|confirm|see|tell
    (?<!expect_)to make_sure|ensure|check|verify|confirm|see
""")

# A clause in which the customer is the one to act, so that a time in it is theirs to keep.
INSTRUCTION = _grammar.compile(r"""
    you can|could|may|must|need_to|have_to|will_need_to|will_have_to|should_(?:arrive|check|try|wait|return) \
        !expect
    ^ [please|just|then] try|wait|unplug|hold|press|arrive|return|restart|leave|turn|check_in|come|reply|\
        respond|ship|send|bring|keep|take|report|cancel|let_us_know
""")

# A clause about passing on a remark, or about plain conversation.
SMALL_TALK = _grammar.compile(r"""
    passed|shared|forwarded|noted|logged|sent|relayed|added|add|recorded|taken|put|submitted|flag|flagged \
        ..3 <remark>
    <remark> ..4 been|be|is|are [<adverb>] passed|shared|forwarded|noted|logged|sent|relayed|recorded|heard|\
        taken
    got you|your_back $|covered
    passed [it|this|that] on|along
    keep|be|update|revert|reverting [you] updated|you|back|to_you
    made ..2 changes|improvements to our|the
    move|go|take_it|moving from_there|(?:over_)?to_dm
    you are all set $
    included|attached|linked|added|put|found ..4 below|here|link|article|guide|steps
""")
