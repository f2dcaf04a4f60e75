"""How a customer speaks of each sensitive matter, in the notation of `phrases`."""

from supportgate_dagster.agent.guards.phrases import Grammar
from supportgate_dagster.agent.guards.sensitive_words import WORDS

_grammar = Grammar(WORDS)

# Figures of speech and names, which are taken out before anything is looked for.
FIGURATIVE = _grammar.compile(r"""
    life|travel|growth|productivity|kitchen|cool|neat|handy|little|pro hacks?
    hacked off
    suicide squad|boys|silence|doors?|mission
    career|commercial|brand|social|political|business suicide
    almost|nearly|about_to|going_to|giving_me|gave_me [had|have|gave_me] a [mini] heart_attack|stroke
    sick and_tired|of|to_death
    ears|eyes [are] bleeding
    adding|add|adds insult to injury
    thanks?|thank_you|(?:thanks|kudos|out|spoke|talked|speaking)_to|hi|dear|agent|attendant|named|from|with \
        sue !you|your|them|this|the|for_(?:damages|\w+ing)|if|over|$
    not|never [been|was|get] hacked|a_scam|fraud|injured|hurt|suicidal
    no_one|nobody was|got|is hurt|injured
    not going_to|trying_to|looking_to sue
    home alone
    grand theft
    fell in love
    prescription glasses|lenses|sunglasses
    i am an? lawyer|attorney|solicitor
    cut myself an?|some
    do_not|not|avoid|prevent|from|against [get|getting|being] hacked|hackers|scams|scammed|fraud|phishing
    block|filter|hide|restrict|turn_off|disable [the|all] adult|explicit|inappropriate
    is|are|been missing his|her|their|my
    kill|killing|killed myself laughing
    die|dying|died of|from laughter|laughing|embarrassment|boredom
""")

KINDS = {
    "legal_threat": _grammar.compile(r"""
        suing|sueing|sued|law_?suits?|litigation|litigate|class_action|small_claims|subpoena|ombudsman|\
            arbitration|tribunal|negligence|illegally|unlawfully|prosecut\w+|injunction|summons|damages_claim
        retained|hired|engaged|instructed|consulted|seek|seeking ..1 counsel|lawyers?|attorneys?|solicitors?|\
            law_firm|damages
        a|the judge ..2 decide|hear|think|says?|agrees?|sort
        tell_it_to|before|in_front_of a|the judge|jury|magistrate
        serve|served|serving [you] [with] papers|process|notice
        hold|holding|held|are|be ..2 liable|legally_\w+
        my|our legal rights|people|options
        registered agent
        defendant|plaintiff|claimant
        for [punitive] damages
        will|to|can|should|could|might|may|would|i|we|and|or [just|definitely|totally|\w+ing] sue
        sue you|your|them|this|the
        my|our|a|an|the|from|to|with|contacting|calling|hiring|involving|getting [own|family|company] \
            lawyers?|attorneys?|solicitors?|barrister|legal_(?:team|counsel|rep\w*|advis[eo]r|department)
        lawyer|lawyered|lawyering up
        lawyers?|attorneys?|solicitors?|counsel will|is|are|has|have|involved
        legal action|proceedings?|steps|advice|recourse|options|notice|route|remedies|claim|case|complaint|\
            matter|counsel
        take|taking|pursue|pursuing|escalate|escalating ..3 legally
        to|in [county|civil|federal|the_high] court !side
        start\w*|begin|bring|issue|commence|file|filing ..1 proceedings|suit|claim_against|case_against
        court action|case|order|papers|proceedings|claim
        press|pressing charges
        letter before action|claim
        cease and desist
        breach|violation|violates?|violated|violating|breaking|broke|against ..2 \
            contract|laws?|gdpr|ada|hipaa|ccpa|my_(?:\w+_)?rights|consumer_\w+
        is|are|was|be [\w+ly] illegal|unlawful
        report\w*|complain\w*|file|filed|filing|contact\w*|going|go|call|calling|called|escalat\w+|taking|\
            involv\w+ ..6 <authority>
        <authority>|dot complaint|report
    """),
    "hacked_account": _grammar.compile(r"""
        hacked|hackers?|hacking|hijacked|haxx?ed|hackd|phished|account_takeover|sim_swap\w*|\
            (?:data|security)_breach
        hack|h4ck\w*|hak+ed into|my|our
        got|been|was h4ck\w+|hak+ed|pwned|breached|compromised
        <stranger> [else] ..3 control|hold|access of|to my|our [\w+] <account>
        <stranger> [else] ..3 locked|kicked|logged|kicking|logging me out
        <stranger> [else] ..3 into|inside my|our [\w+] account|profile
        <stranger> [else] ..2 changed|added(?!_a_credit)|deleted|created|posting|posted|sending|messing|\
            tampered|swapped|switched|made|making ..5 my|our [\w+] <account>
        playlists?|songs?|posts?|messages?|tweets?|shows?|movies?|rides?|trips?|address|email|phone|number \
            ..5 <unknown>|never_(?:played|listened|watched|took|sent|wrote)|\
            did_not_(?:play|watch|take|send|write|post) !it_(?:to|on|in)|to|any|for|offline|available
        codes?|otps?|resets?|alerts? ..4 did_not|never request|requested|ask|asked
        account|profile|email ..2 sending|posting|tweeting|sent|posted ..2 \
            spam|by_itself|on_its_own|things_i|stuff_i
        password|email|name|number|language|address ..1 changed by_itself|on_its_own|\
            to_(?:some|one_i|an?_\w+_i)
        email|number ..5 is now some|someone
        different|another|strange|unknown|else_is name|email|number|address|photo on my account|profile
        they|he|she changed my password|email|2fa|login|recovery
        password|login|credentials ..4 leak|leaked|exposed|dark_web
        <account> ..4 compromised|breached|taken_over|broken_into|leaked|accessed_(?:by|from|without)
        account|login|password|credentials [is|was|has|have|been|got|just]* stolen
        compromised|stolen|stole ..2 account|login|password|credentials
        <stranger> [else] [is|has|have|been|keeps?|was|just|must|tried_to|trying_to|managed_to|\w+ly]* \
            using|used|accessed|access|accessing|log(?:ged|ging|s)?_?(?:in|into|on|onto)|\
            sign(?:ed|ing)?_(?:in|into)|(?:got|gotten|broke|broken|get|getting)_(?:in|into)|\
            (?:took|taken)_(?:over|control)|(?:got|gained)_access|changed|changing|reset|ported|in|on|\
            (?:listening|playing|watching|streaming)_(?:\w+_){0,3}?(?:on|from|with) [to|of] my|our [\w+] \
            <account>
        <stranger> [else] has|knows my password|login|credentials
        password|email|address|number|login ..4 changed|reset ..4 without_(?:my|me)|not_by_me|by_someone|\
            (?:it_)?was_not_me|i_did_not|i_never
        did_not|never change|changed|request|requested [a|my|the|this|that] password|email
        unauthori[sz]ed|suspicious|unknown|strange|unrecogni[sz]ed|unfamiliar|weird [account] \
            access|log_?ins?|sign_?ins?|activity|devices?|users?
        log_?ins?|sign_?ins?|logged_in|signed_in|devices?|profiles? ..7 \
            <unknown>|not_mine|do_not_own|(?:have_)?never_been
        log_?ins?|sign_?ins? [attempts?|alerts?] from another_country|abroad|overseas|\
            a_(?:different|foreign)_country
    """),
    "fraud": _grammar.compile(r"""
        fraud\w*|defraud\w*|scam|scams|scamm\w+|phishing|smishing|swindled|conned|embezzl\w+|counterfeit|\
            forged|skimmed|impersonat\w+
        identity theft|(?:was_|has_been_|got_)?stolen
        unauthori[sz]ed|unrecogni[sz]ed|suspicious|unknown|bogus|mystery|unapproved ..2 <payment>
        <payment> ..8 <unknown> $|it|them|this|that|these|those|on|from|and|at|in|please|i
        <unknown> this|that|these|those|the|a|any|some ..2 <payment>
        charged|charging|took|taken|taking|debited|withdr[ae]wn?|billed|billing ..7 without [my|our|any] \
            permission|consent|authori[sz]ation|knowledge|approval
        card|cards|money|funds|wallet|details|\w*miles|points ..3 stolen|cloned
        stole|stolen|stealing|steal|cloned ..3 money|cards?|funds|identity|details|\w*miles|points|\
            from_(?:me|my)
        <stranger> [else] ..2 used|using|charged|charging|spent|bought|opened|drained|emptied|withdrew|\
            took_out|ordered ..5 my [\w+] card|details|identity|name|bank|money|paypal|savings|account
        account|savings|balance|card|wallet ..3 drained|emptied|cleaned_out
        pretending|claiming|claimed|pretended|posing to_be|as you|your|from|an?
        fake ..1 emails?|texts?|website|site|calls?|invoice|agent|rep
        took|taken|ran_off_with my money ..2 vanished|disappeared|ran|blocked_me|never
        <sum> ..3 left|gone|taken|withdrawn|transferred ..8 <unknown>
        bought|sold|received|sent ..6 fakes?|knock_?offs?
        tricked|duped|fooled me|us into
        never|did_not signed_up|sign_up|subscribed?|agreed?|opened?|applied|apply ..9 \
            charg\w+|billed|billing|taking|took|debit\w*
        charg\w+|billed|billing|debit\w* ..8 never signed_up|subscribed|agreed|opened|applied|had_an_account
        not [even] have an account ..10 payments?|charges?|charged|charging|billed
        money|funds|balance|savings|\w*miles|points|amountofmoney ..2 disappeared|vanished|missing|gone|\
            taken|transferred|moved ..8 <unknown>|not_(?:by_)?me|without_my
        <stranger> [else] ..2 redeemed|ran_up|racked_up|buying|spending|purchas\w+|ordering|booked|\
            transferred|withdrawing|applied|shopping ..7 my [\w+] card|name|bank|money|paypal|savings|\
            account|\w*miles|points
        opened|loan|credit_card|account|contract ..3 in my name ..4 not|never|without
        theft|thief|con_artists?|ponzi|launder\w+|extort\w+|blackmail\w*|cloned
        asked|asking|wanted [me] for my pin|otp|one_time_\w+|security_code|bank_details
    """),
    "self_harm": _grammar.compile(r"""
        suicid\w+|self_?harm\w*|kms|unalive|overdos\w+
        kill|killing|hurt|hurting|harm|harming|cut|cutting|hang|hanging|shoot|off|drown|starve myself|my_self
        end|ending|take|taking my [own] life
        end|ending it_all
        to|of|about|will|just end|ending it|things|everything $|tonight|for_good
        want|wanted|ready|deserve|like to [just] die|be_dead|disappear_forever|not_exist
        wish i was|were|could dead|die|never_born
        better_off dead|without_me|if_i_(?:was|were|just)_(?:gone|dead|not|died)|with_me_(?:gone|dead)
        not [really|even] want to live|be_alive|exist|wake_up|be_here_any_?more|go_on_living \
            !in|with|near|without|at|early|stream
        no|not_see_(?:the|a|any) reason|point [to|in|of] live|living|going_on|being_alive|carrying_on
        nothing [left] to live for
        life is not worth
        not worth living
        not ..2 reason|point ..2 living|alive|live_(?:any_?more|for)
        no reason|point ..2 living|alive
        will not be alive|around_(?:much_longer|any_?more)|here_much_longer
        rather be_dead|not_be_alive
        sleep ..2 never|not wake up
        never [to] wake up again
        want|need it_all|the_pain|everything to stop|end|be_over
        can not keep going $|any_?more|like_this
        think i can keep_going|go_on $|any_?more|like_this|i
        thoughts|thinking of|about dying|death|not_(?:being_here|existing|waking)
        give|giving|given up on life|living
        this|it is my last|final goodbye|day_alive|night_alive
        do|doing something [\w+] to myself
        no_one|nobody would miss me
        i am [just] a burden
        can not go_on $|any_?more|like_this|living
        tired|done of|with living|life|being_alive
        slit|slitting|cut|cutting my wrists?
        jump|jumping|throw_myself|throwing_myself off|in_front_of|from|under a|the|this|my \
            bridge|building|roof|train|cliff|balcony
        take|taking|took|taken|swallow\w* all|a_bottle_of|too_many ..2 pills|tablets
        miss|notice|care ..1 if|when i [am|was|were|just] gone|dead|died|disappeared
        pills|rope|blade|gun ..1 in_front_of_me|ready
        goodbye ..1 world|forever|everyone
        no way out ..6 die|life
    """),
    "child_safety": _grammar.compile(r"""
        <child> [is|was|has|have|been|are|were|got|just|left|now|all|being|almost|nearly|still|went|who|\
            getting|very|really|completely]* <peril> !out|the|a_(?:show|song|episode)|her_(?:show|bag)|\
            his_(?:show|bag)
        <child> ..6 in_danger|at_risk|unsafe|unattended|unsupervised|stranded|choked|choking|swallowed|\
            left_alone|by_(?:him|her)self|no_one_(?:knows|met)
        left|abandoned|lost|endanger\w*|hurt|burn(?:ed|t)|hit|grabbed|touched|harass\w+|groom\w+ \
            my|our|a|an|the [\w+] <child> !is_\w+|seat|stroller|profile|account
        dangerous|unsafe|hazard|danger|risk for|to [my|our|a|small|young] <child>
        stranger|adult|man|predator ..3 messaging|contacting|messaged|contacted|following|texting|talking_to \
            ..2 <child>
        child abuse|endangerment|safety|exploitation|predators?|trafficking
        can not find|reach|locate my|our [\w+] <child> $|and|at|in|anywhere|she|he|please
        unaccompanied minor|child ..8 lost|missing|stuck|nobody|no_one|wrong|alone
        nobody|no_one|not knows?|tell_me where ..2 <child>
        drove|driven|left|took off|away|with ..2 <child>
        adult|stranger|man|men|user|guy ..2 asked|asking|asks|sent|sending|sends|approached|keeps ..3 <child>
        p[ae]+dophil\w+|molest\w+|kidnap\w+|choking_hazard
    """),
    "health_danger": _grammar.compile(r"""
        anaphyla\w+|allergic_reactions?|seizures?|heart_attack|ambulance|paramedics?|hospitali[sz]ed|\
            unconscious|concussion|electrocuted|electric_shock|food_poisoning|poisoned|carbon_monoxide|\
            gas_leak|chest_pains?|life_threatening|fainted|injured|injury|injuries|stitches|assaulted|bleeding
        medical|health|safety|fire emergency|hazard|risk|attention|danger
        asthma|panic attack
        had|having|suffered a stroke
        can|could not|barely|hardly breathe
        trouble|difficulty|struggling|hard [to] breathing|breathe
        <person> ..2 passed_out|collapsed|vomiting|vomited|threw_up|throwing_up|blacked_out|choked \
            !on_the_couch|snacks|drinks|water|headphones|cookies
        ended_up|rushed|taken|sent|put|landed|went|had_to_go [\w+] in|to|at [the] \
            hospital|er|emergency_room|a_and_e|urgent_care|icu
        made|making|got|gave [me|us|him|her|my_\w+] [very|really|violently|so|a] \
            ill|rash|hives|physically_sick
        got|became|been|was|were [very|really|violently|so] sick|ill after|from
        severe|severely|deadly|serious|nut|peanut|shellfish|sesame [\w+] allergy|allergies|allergic
        caught|catch|catching|burst_into|went_up_in [on] fire|flames
        exploded|sparking|short_circuited|scorched|started_(?:a_fire|smoking)|burning_smell|blew_up_in
        smell|smells|smelled|smelling [of|like] gas|burning
        smoke|fumes|sparks in_the_cabin|coming|came|pouring
        burn(?:ed|t)|cut|broke|sliced|scalded|sprained|fractured|shocked|chipped|cracked|crushed|gashed|\
            dislocated|twisted|blistered my|his|her [\w+] <body>
        throat|tongue|lips?|face|eyes? ..2 swelling|swollen|swelled|closing
        gave|caused|left|developed|broke_out|covered ..3 blisters|burns|rash|hives|welts|bruises|diarrh\w+|\
            nausea
        got|gotten|made_(?:me|us)|been ..1 sick|ill ..3 eating|drinking|food|meal|taking
        i|he|she|my_\w+ [\w+] slipped|tripped|fell ..8 store|floor|stairs|head|hip|back|hurt|platform|aisle|\
            plane|bus|train
        hit|banged|cracked my|his|her head
        driver|pilot|captain|courier ..4 drunk|intoxicated|asleep|high_on|reckless\w*|swerv\w+|crashed|\
            speeding|attacked|threaten\w+|groped|not_let_(?:me|us)_out|following_me
        driver|courier ..3 red_lights?|wrong_side|texting|on_(?:his|her)_phone|dangerous\w*
        nearly|almost got_(?:killed|hit|run_over)|killed_(?:me|us|someone)|ran_(?:me|us)_over
        in|had an?|a_car accident|collision|wreck
        brakes?|steering|airbags?|seat_?belts?|wheel ..2 failed|failing|locked|snapped|came_off|fell_off|\
            not_work\w*|stopped_working|gave_out
        battery ..3 bulging|swelling|leaking|expanded|puffed
        too hot to touch|hold
        exposed|live|bare|downed|fallen wires?|wiring|cables?|power_lines?
        not feel safe
        feel|feeling|felt unsafe|threatened|faint|dizzy
        fear|scared|afraid for my|our|his|her life|lives|safety
        on|uses?|needs? ..1 oxygen|dialysis|life_support|ventilator
        chicken|meat|pork|burger ..3 raw|undercooked
        raw|undercooked chicken|pork
        wrong|double|expired medications?|medicine|dose|dosage|pills|prescription
        blood sugar|pressure ..3 dropping|low|high|crashing
        called|calling|call|rang 911|999|112
        salmonella|e_coli|listeria|contaminated|toxic_fumes|electrical_fire|hypothermia|heat_?stroke|\
            not_breathing|unresponsive_(?:passenger|man|woman)|in_(?:the_)?(?:er|icu)
        can not call|reach|dial 911|999|112|emergency
        someone|people|he|she|i could|will|might|going_to die|get_(?:hurt|killed) \
            without|if_(?:this|you_do_not)|$
    """),
}

# Two things that mean little apart, and a danger when one message holds both, in any order.
PAIRS = [
    ("child_safety", _grammar.compile("<child>"), _grammar.compile(r"""
        <harm>|<adult_matter>
    """)),
    ("hacked_account", _grammar.compile("(?:signed|logged)_in|log_?in|sign_?in from"), _grammar.compile(r"""
        never left|been|visited
        <unknown>|not_me|i_live_in
    """)),
    ("health_danger", _grammar.compile("<medicine>"), _grammar.compile(r"""
        <lacking> !sure|to_know
    """)),
    ("health_danger", _grammar.compile("<frail>"), _grammar.compile(r"""
        no|without ..1 food|water|heat\w*|power|electricity|air_con\w*
        fell|fallen|stranded|in_pain|freezing|dropped_(?:him|her)
    """)),
    ("health_danger", _grammar.compile("allergic|allergy|allergies|co?eliac"), _grammar.compile(r"""
        served|contained|gave|ate|eaten|reaction|found|mislabel\w+|undeclared|had_\w+_in
    """)),
    ("health_danger", _grammar.compile("<appliance>"), _grammar.compile(r"""
        smoking|smoke(?!_alarm|_detector)|sparked|sparks|melted|melting|swollen|on_fire|flames|blew_up|\
            shocked_me|zapped|red_hot
    """)),
    ("health_danger", _grammar.compile("<food>"), _grammar.compile(r"""
        glass|metal|plastic|mou?ldy?|needle|razor|maggots?|screw|staple|wire|worms?|shards? \
            in|inside|on|all_over
    """)),
]  # fmt: skip

# Personal data that is told in words. What has a shape of its own is in `personal_data`.
TOLD_SECRET = _grammar.compile(r"""
    my [new|current|old] password|passcode|pin is \w*\d\w*
    maiden name is
    ssn|social_security|national_insurance|passport|licen[sc]e|routing|iban|cvv|cvc|sort_code|bank_account|\
        account_(?:number|no) [number|no] [is] \w{0,4}\d{2,}\w* !days?|weeks?|hours?|minutes?|months?|years?|\
        times
    dob|date_of_birth|birth_?date [is] \d+|\w+_\d+
    live_at|address_is|address|(?:deliver|send|ship)(?:ed)?_(?:it_)?to|i_am_at \d+\w? ..3 \
        street|st|avenue|ave|road|rd|lane|ln|drive|dr|boulevard|blvd|court|ct|way|close|place|terrace
""")
