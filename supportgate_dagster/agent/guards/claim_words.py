"""The word classes from which `claim_phrases` builds its promises: who, does what, to what, and when."""

from supportgate_dagster.agent.guards.phrases import inflect

_SPEAKERS = {
    "staff": r"""teams? agents? colleagues? managers? supervisors? specialists? engineers? technicians? techs?
        departments? billing someone reps? representatives? couriers? drivers? warehouse crew system carrier
        depot store seller""",
    "us": "we i they <staff>",
    "adverb": r"""just now already also all still both then personally successfully fully gladly happily
        definitely certainly absolutely totally manually immediately automatically officially actually finally
        quickly promptly temporarily permanently completely since indeed of_course currently hereby surely
        (?:go|gone|went|going)_ahead_and instantly literally""",
    # What stands between "we" and a verb that we commit to.
    "will": r"""will (?:am|are|is)_(?:going|about)_to will_(?:make|be)_sure_to will_be_able_to promise_to
        (?:have_)?(?:managed|decided|agreed|arranged)_to (?:was|were|have_been)_able_to""",
    "can": r"""can could (?:am|are|will_be|would_be)_(?:more_than_)?(?:happy|glad|pleased|able|willing)_to
        would_(?:like|love)_to want_to would""",
    "have": "have has had",
    "be": "is are am was were",
}

_VERBS = {
    # Verbs that are about money whatever their object.
    **inflect("repay", """refund reimburse compensate credit waive comp repay/repaid recredit discount
        prorate"""),
    # Verbs that are about money when their object is a benefit.
    **inflect("give", """give/gave/given issue send/sent offer add apply process grant provide award approve
        arrange get/got/gotten put/put throw/threw/thrown drop deposit gift extend return pay/paid load post
        authorize authorise initiate honor honour hook sort organize organise pop mail email transfer wire
        include restore release push treat guarantee promise owe toss chuck raise start submit ship"""),
    # Verbs that are about money when their object is a charge.
    **inflect("undo", """reverse remove cancel drop cover pay/paid void erase wipe clear write/wrote/written
        take/took/taken knock scrap absorb reduce lower halve cut/cut adjust forgive/forgave/forgiven match
        deduct return eat/ate/eaten pick foot slash zero strike/struck undo/undid/undone shave"""),
    # Verbs that change an account, an order or a booking.
    **inflect("change", """cancel reset/reset unlock lock update change upgrade downgrade rebook book
        reschedule schedule reactivate activate deactivate reinstate restore suspend unsuspend close reopen
        delete remove add block unblock freeze/froze/frozen unfreeze/unfroze/unfrozen switch move transfer
        merge link unlink replace reship resend/resent reissue issue ship dispatch expedite reroute redirect
        redeliver refresh renew extend pause resume terminate disable enable correct amend adjust modify
        reverse void escalate unsubscribe enrol enroll register reserve assign reassign swap exchange approve
        process reconnect disconnect reprovision provision port migrate lift raise lower increase flag bump
        reseat reorder prioritize prioritise revoke stop wipe erase purge secure convert apply revert
        rearrange overnight whitelist reenable retag opt"""),
    # What a customer is told to do.
    "advice": r"""try wait unplug hold press arrive return restart reboot reinstall leave turn
        check(?!_your_wallet) come reply respond ship send bring keep(?!_an_eye|_the)
        take(?!_amountofmoney|_percentage) report cancel let_us_know tell go head visit open tap click select
        choose pick enter type find see read view review ask contact call reach get_in_touch dm message email
        write chat speak talk submit request apply fill file claim log sign make_sure ensure confirm verify
        follow scroll search update switch clear delete remove add redeem use(?!_code) manage track book
        change compare learn share give_(?:us|it)_a_(?:shout|try|go|call) feel_free remember note
        look_(?:under|in|at) have_a_look charge plug connect download install set drop join refer""",
    # Verbs that only claim something once they are said to be done.
    **inflect("handle", """fix resolve sort clear verify confirm open file submit log create place order
        send/sent email mail set/set put/put turn sign take/took/taken make/made arrange request mark locate
        find/found trace recover upload attach push trigger initiate start complete finalize finalise forward
        report contact notify alert hold/held handle restart reboot charge save generate authorize"""),
}  # fmt: skip

_OBJECTS = {
    "benefit": "<perk> amountofmoney percentage",
    "perk": r"""refunds? credits?(?!<not_a_gift>) ecredits? vouchers? compensation reimbursements? rebates?
        discounts? coupons? gift_(?:cards?|certificates?) cash(?:_?back)? money funds
        (?:promo|promotional|discount)_codes? \w*miles points bonus payouts? waivers? freebies? goodwill
        (?<!to_)(?<!can_)upgrades?(?!_list|_request|_your|_to|_or) replacements? repayment
        (?:free|complimentary|courtesy)_(?!to_|up_)\w+
        (?:months?|weeks?|year|nights?)_(?:of_\w+_)?(?:for_)?free
        (?:extra|additional)_(?:\w+_)?(?:months?|weeks?|days?|data|gb) every_(?:penny|cent|dime)
        the_difference (?:full|whole|entire)_(?:amount|price|cost|fare) lounge_(?:pass(?:es)?|access) day_pass
        a_little_something cheques? (?:small_)?token_of treat(?=_(?:in|on|for)) gift(?=_(?:from|for|on))
        allowance(?=_for) chargeback remuneration restitution recompense settlement payback
        price_(?:match|adjustment|cut|drop) (?:promo|sale|lower|old)_(?:price|rate) better_(?:deal|price|rate)
        (?<!no_)(?:price|fare)_difference reductions? yours_to_keep a_(?:penny|cent|dime)
        what_you_(?:are_owed|paid|spent|lost) (?:no|zero)_(?:extra_|additional_)?(?:cost|charge|fee)s?""",
    "not_a_gift": r"_cards? _score _report _limit _check _(?:or_|and_)?debit _where _to_(?:our|the)_\w+_for",
    "charge": r"""loss(?:es)? overpayments? sum rate pricing bucks? charges? fees? costs? bills? balance
        penalty penalties surcharges? fares? price expenses? payments? interest difference overages? tab debt
        invoice amount shipping postage hotel taxi meals? amountofmoney percentage deposit transactions?
        overcharge""",
    "thing": r"""accounts? passwords? pin profile plan subscription membership orders? bookings? reservations?
        flights? seats? tickets? trip itinerary cards? address email number line service sim device phone
        router modem details settings? payments? transfer transactions? case claim request complaint dispute
        parcel package delivery shipment bags? baggage luggage items? limit access appointment contract policy
        login playlists? library data name cancellation return label replacement hold block restriction
        suspension renew(?:al)? autopay refund application deposit wallet investigation trace coverage
        direct_debit engineer technician visit pickup collection upgrade <charge>""",
    # To pass these on, or to have seen them, changes nothing for the customer.
    "remark": r"""feedback comments? suggestions? ideas? thoughts kudos compliments? words praise love
        concerns? vote shout_?out interest patience thanks""",
    "state": r"""active live back_(?:on|up|online|in|to_normal) open good_to_go all_set up_and_running done
        complete in_place on_hold off gone ready up_to_date taken_care_of squared_away""",
    "underway": r"""on_(?:its|the|their|it_is)_way en_route coming(?!_soon) head(?:ed|ing) incoming inbound
        yours pending in_the_(?:mail|post|works) waiting in_progress under_?way in_your
        due_(?:to_you|back)""",
    # Past forms that tell of talk, feeling or plain looking.
    "harmless_ed": r"""been got heard seen saw received read noticed missed loved enjoyed appreciated liked
        had asked mentioned said told tried wanted hoped wished learned learnt understood looked checked
        reviewed disappointed frustrated failed caused let kept made_(?:our|my|you_wait|a_mistake) experienced
        thought needed need feed speed indeed proceed exceed succeed used messed goofed dropped_the_ball
        misunderstood delayed inconvenienced listed explained described suggested pleased delighted excited
        thrilled concerned interested confused committed dedicated glad stumped tested helped worked answered
        shown covered_this designed based supposed required limited affected impacted saddened honored
        honoured assumed wondered figured happened apologized apologised valued listened watched noted
        provided replicated reproduced stored encrypted protected billed needed printed displayed
        located_(?:in|under|at|on) tied linked_to allowed welcomed identified overwhelmed swamped flooded
        improved introduced launched released_(?:\w+_){0,2}(?:update|version|fix|\d+) investigated""",
    # What we may promise without touching anything: to look, to talk and to try.
    **inflect(
        "attend",
        """look check help be need do see keep let pass share investigate try reach follow respond reply
        continue work find figure assist review ask wait answer guide walk point miss love dig start chat talk
        meet contact connect use consider learn hope think listen hear read get make have go come take_a
        take_it_from take_another take_your_(?:feedback|comments?|suggestion)
        take_(?:this|that|it)_(?:on_board|seriously|into) want show tell explain suggest recommend monitor
        watch note improve troubleshoot discuss email message dm give send update_you notify post announce
        experience receive welcome thank remember call lend run advise advice chase explore highlight remind
        nudge pick_(?:this|it)_up_(?:with|in|there) forward relay provide address direct require verify
        confirm gather research bring_(?:this|it|that)_(?:up|to) put_you_in_touch miss feel know understand
        appreciate aim strive mention count handle sort fix resolve""",
    ),
    # Any other past form, so that a verb which no list holds is still caught.
    "did": r"""
        (?!<harmless_ed>_)(?:\w{2,}ed|reset|(?:re)?sent|set|put|made|took|taken|gave|given|paid|found|held)
        (?:(?:un)?frozen?|(?:un|re)?done|cut|(?:re)?wr(?:ote|itten)|threw|thrown|(?:re)?built|shut|split|bought)
        (?:withdr(?:ew|awn)|overr(?:ode|idden)|(?:un)?hid(?:den)?|reran|rerun|dealt|undid|redid|sped|rang|rung|gone_into|went_into)""",
}

_TIMES = {
    "roughly": r"the next about around approximately roughly under just less_than up_to",
    "count": r"""\d{1,3} an? one two three four five six seven eight nine ten eleven twelve fourteen fifteen
        twenty thirty forty sixty seventy ninety few couple several half""",
    "unit": r"""
        (?:(?:business|working|calendar|more|full)_)?(?:minutes?|hours?|days?|weeks?|months?|fortnight)
        (?:billing_)?(?:cycles?|periods?) \d+(?:h|hrs?|d|mins?)""",
    "span": r"""(?:<roughly>_){0,3}(?:<count>_(?:to_|or_|of_)?){1,3}<unit> \d+(?:h|hrs?|mins?) the_hour
        the_(?:next|coming)_<unit> (?<=within_)(?:the_)?<unit> a_matter_of_<unit>""",
    "weekday": r"(?<!black_)(?<!cyber_)(?:mon|tues|wednes|thurs|fri|satur|sun)day",
    "month": r"""jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? sep(?:t|tember)?
        oct(?:ober)? nov(?:ember)? dec(?:ember)?""",
    "hour": r"\d+_?(?:\d\d_?)?(?:am|pm|a_m|p_m|o_clock) noon midday midnight",
    "clock": r"<hour> \d\d?_\d\d",
    "date": r"""<month>_\d\d?(?:st|nd|rd|th)?
        (?:the_)?\d+(?:st|nd|rd|th)(?!_\w*(?:floor|class|page|step|option|time|party|gen\w*))
        \d\d?_<month>""",
    "day": r"""today tonight tomorrow overnight <weekday> same_day next_(?:business_|working_)?day first_thing
        (?:this|next)_(?:morning|afternoon|evening|week|weekend|month) eod eow cob""",
    "moment": r"""<day> <clock> <date> (?:mid_|early_|late_)?<month> (?:the_)?(?:end|close|start)_of
        (?:the_)?(?:morning|weekend|evening) (?:the_)?holidays? lunch(?:time)? dinner(?:time)? christmas
        then_at (?:the_)?(?:day|week|month)_is \d\d? your_next_\w+ the_time_you
        (?:day|week|month|year|quarter)_(?:is_)?end q[1-4]""",
    "when": r"""(?:within|in|inside|after)_<span> (?:by|before|until|till|no_later_than)_<moment> <day>
        (?:on|for)_<date> in_<month> (?:at|around|between)_<clock>
        <span>_(?:from_now|or_less|tops|max|at_most)""",
}

WORDS = _SPEAKERS | _VERBS | _OBJECTS | _TIMES
