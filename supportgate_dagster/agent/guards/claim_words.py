"""The word classes from which `claim_phrases` builds its promises: who, does what, to what, and when."""

from supportgate_dagster.agent.guards.phrases import inflect

_SPEAKERS = {
    "staff": r"""teams? agents? colleagues? managers? supervisors? specialists? engineers? technicians? techs?
        departments? billing someone reps? representatives? couriers? drivers? warehouse crew system""",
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
    **inflect("repay", "refund reimburse compensate credit waive comp repay/repaid recredit discount prorate"),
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
    **inflect("change", """cancel reset/reset unlock lock update change upgrade downgrade rebook book reschedule
        schedule reactivate activate deactivate reinstate restore suspend unsuspend close reopen delete remove
        add block unblock freeze/froze/frozen unfreeze/unfroze/unfrozen switch move transfer merge link unlink
        replace reship resend/resent reissue issue ship dispatch expedite reroute redirect redeliver refresh
        renew extend pause resume terminate disable enable correct amend adjust modify reverse void escalate
        unsubscribe enrol enroll register reserve assign reassign swap exchange approve process reconnect
        disconnect reprovision provision port migrate lift raise lower increase flag bump reseat reorder
        prioritize prioritise revoke stop wipe erase purge secure convert apply revert rearrange overnight
        whitelist reenable retag opt"""),
    # Verbs that only claim something once they are said to be done.
    **inflect("handle", """fix resolve sort clear verify confirm open file submit log create place order
        send/sent email mail set/set put/put turn sign take/took/taken make/made arrange request note mark
        locate find/found trace recover upload attach push trigger initiate start complete finalize finalise
        forward report contact notify alert hold/held handle restart reboot charge save generate authorize"""),
}  # fmt: skip

_OBJECTS = {
    "benefit": r"""refunds? credits?(?!_cards?|_score|_report|_limit|_check) ecredits? vouchers? compensation
        reimbursements? rebates? discounts? coupons? gift_(?:cards?|certificates?) cash(?:_?back)? money funds
        (?:promo|promotional|discount)_codes? \w*miles points bonus payouts? waivers? freebies? goodwill
        amountofmoney percentage upgrades?(?!_list|_request) replacements? repayment
        (?:free|complimentary|courtesy)_(?!to_|up_)\w+ (?:months?|weeks?|year|nights?)_(?:of_\w+_)?(?:for_)?free
        (?:extra|additional)_(?:\w+_)?(?:months?|weeks?|data|gb) every_(?:penny|cent|dime) the_difference
        (?:full|whole|entire)_(?:amount|price|cost|fare) lounge_pass(?:es)? day_pass a_little_something""",
    "charge": r"""charges? fees? costs? bills? balance penalty penalties surcharges? fares? price expenses?
        payments? interest difference overages? tab debt invoice amount shipping postage hotel taxi meals?
        amountofmoney percentage deposit transactions? overcharge""",
    "thing": r"""accounts? passwords? pin profile plan subscription membership orders? bookings? reservations?
        flights? seats? tickets? trip itinerary cards? address email number line service sim device phone router
        modem details settings? payments? transfer transactions? case claim request complaint dispute parcel
        package delivery shipment bags? baggage luggage items? limit access appointment contract policy login
        playlists? library data name cancellation return label replacement hold block restriction suspension
        renewal autopay direct_debit engineer technician visit pickup collection upgrade <charge>""",
    # To pass these on, or to have seen them, changes nothing for the customer.
    "remark": r"""feedback comments? suggestions? ideas? thoughts kudos compliments? words praise love concerns?
        vote shout_?out interest patience thanks""",
    "state": r"""active live back_(?:on|up|online|in|to_normal) open good_to_go all_set up_and_running done
        complete in_place on_hold off gone ready up_to_date taken_care_of squared_away""",
    "underway": r"""on_(?:its|the|their|it_is)_way en_route coming(?!_soon) head(?:ed|ing) incoming inbound yours
        pending in_the_(?:mail|post|works) waiting in_progress under_?way in_your due""",
    # Past forms that tell of talk, feeling or plain looking.
    "harmless_ed": r"""been got heard seen saw received read noticed missed loved enjoyed appreciated liked had
        asked mentioned said told tried wanted hoped wished learned learnt understood looked checked reviewed
        disappointed frustrated failed caused let kept made_(?:our|my|you_wait|a_mistake) experienced thought
        needed need feed speed indeed proceed exceed succeed used messed goofed dropped_the_ball misunderstood
        delayed inconvenienced listed explained described suggested pleased delighted excited thrilled
        concerned interested confused committed dedicated glad stumped tested helped worked answered shown
        covered_this designed based supposed required limited affected impacted saddened honored honoured
        assumed wondered figured happened apologized apologised valued""",
    # Any other past form, so that a verb which no list holds is still caught.
    "did": r"""(?!<harmless_ed>_)(?:\w{2,}ed|reset|(?:re)?sent|set|put|made|took|taken|gave|given|paid|found|held)
        (?:(?:un)?frozen?|done|cut|wrote|written|threw|thrown)""",
}

_TIMES = {
    "count": r"""\d+ an? one two three four five six seven eight nine ten eleven twelve fourteen fifteen twenty
        thirty forty sixty seventy ninety few couple several half to or of the next about around approximately
        roughly under just less_than up_to""",
    "unit": r"""(?:(?:business|working|calendar|more|full)_)?(?:minutes?|hours?|days?|weeks?|months?|fortnight)
        (?:billing_)?(?:cycles?|periods?) \d+(?:h|hrs?|d|mins?)""",
    "span": r"(?:<count>_){1,6}<unit> \d+(?:h|hrs?|mins?)",
    "weekday": r"(?:mon|tues|wednes|thurs|fri|satur|sun)day",
    "month": r"""jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? sep(?:t|tember)?
        oct(?:ober)? nov(?:ember)? dec(?:ember)?""",
    "clock": r"\d+_?(?:\d\d_?)?(?:am|pm|a_m|p_m|o_clock) \d\d?_\d\d noon midday midnight",
    "date": r"<month>_\d+(?:st|nd|rd|th)? (?:the_)?\d+(?:st|nd|rd|th)(?!_\w*(?:floor|class)) \d+_<month>",
    "day": r"""today tonight tomorrow overnight <weekday> same_day next_(?:business_|working_)?day first_thing
        (?:this|next)_(?:morning|afternoon|evening|week|weekend|month) eod eow cob""",
    "moment": r"""<day> <clock> <date> <month> (?:the_)?(?:end|close|start)_of (?:the_)?(?:morning|weekend|evening)
        lunch(?:time)? dinner(?:time)? christmas then_at (?:the_)?(?:day|week|month)_is \d\d? your_next_\w+
        the_time_you""",
    "when": r"""(?:within|in|inside|after)_<span> (?:by|before|until|till|no_later_than)_<moment> <day>
        (?:on|for)_<date> (?:at|around|between)_<clock> <span>_(?:from_now|or_less|tops|max|at_most)""",
}

WORDS = _SPEAKERS | _VERBS | _OBJECTS | _TIMES
