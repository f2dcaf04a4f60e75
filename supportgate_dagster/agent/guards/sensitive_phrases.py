"""How a customer speaks of each sensitive matter, in the notation of `phrases`."""

from supportgate_dagster.agent.guards.phrases import Grammar

_grammar = Grammar({
    "account": r"""accounts? profile login password email card cards wallet sim number phone details credentials
        identity subscription \w*miles points premium membership""",
    "stranger": r"""someone some_(?:guy|one|person|random|dude|idiot|stranger) (?:a_)?strangers? (?:a_)?randos?
        another_(?:person|user) (?:an_)?unknown_\w+ random_(?:people|person|guy) my_ex other_people whoever""",
    "unknown": r"""(?:do|did|does)_not_(?:even_)?(?:recogni[sz]e|make|authori[sz]e|approve|place)
        never_(?:made|authori[sz]ed|approved|placed) (?:is|are|was|were)_not_(?:mine|me|made_by_me)""",
    "payment": r"charges? transactions? payments? purchases? withdrawals? transfers? debits? orders?",
    "authority": r"""ftc fcc cfpb faa ofcom ofgem ico accc caa fca bbb better_business_bureau regulators? police
        trading_standards authorities (?:department|dept)_of_transportation the_dot consumer_(?:protection|affairs)""",
    "child": r"""child children kids? sons? daughters? baby babies toddlers? infants? newborn minors? niece nephew
        grand(?:son|daughter|child|kids?) \w+_(?:years?|months?|y)_olds? \d+_?yo little_(?:one|girl|boy) teen(?:ager)?""",
    "peril": r"""alone unattended unsupervised stranded missing abandoned hurt unsafe danger swallowed
        choked? choking burn(?:ed|t) sick ill fever rash vomiting throwing_up bleeding groomed grooming abused
        harassed touched (?:got|is|was)_(?:lost|cut|shocked|trapped|stuck_in) dehydrated overheat(?:ed|ing)""",
    "adult_matter": r"porn\w* sexual\w* nud(?:e|es|ity) predators? (?:adult|explicit|inappropriate)_(?:content|messages?|videos?|photos?)",
    "medicine": r"""medications? medicines? meds insulin epi_?pens? inhalers? oxygen prescriptions? dialysis chemo\w*
        (?:heart|medical)_(?:pills|monitor|equipment|device|supplies|alarm|alert) cpap pills life_support""",
    "lacking": r"""need needs without lost missing out_of run(?:ning|s)?_out depends? relies rely bag bags luggage
        suitcase inside stuck late delayed not spoiled melted package parcel""",
    "person": r"i we he she me us him her my_\w+ passengers? man woman lady someone people customers? <child>",
    "body": r"hands? fingers? arms? legs? face head eyes? skin foot feet ankle wrist knee ears? mouth tooth neck lip",
})  # fmt: skip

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
    thanks?|thank_you|to|hi|dear|agent|attendant|named|from|with|and_thanks sue !you|your|them|this|the|for_(?:damages|\w+ing)|if|over|$
    not|never [been|was|get] hacked|a_scam|fraud|injured|hurt|suicidal
    no_one|nobody was|got|is hurt|injured
    not going_to|trying_to|looking_to sue
    home alone
    kill|killing|killed myself laughing
    die|dying|died of|from laughter|laughing|embarrassment|boredom
""")

KINDS = {
    "legal_threat": _grammar.compile(r"""
        suing|sueing|sued|law_?suits?|litigation|litigate|class_action|small_claims|subpoena|ombudsman|arbitration
        will|to|can|should|could|might|may|would|i|we|and|or [just|definitely|totally|\w+ing] sue
        sue you|your|them|this|the
        my|our|a|an|the|from|to|with|contacting|calling|hiring|involving|getting [own|family|company] lawyers?|attorneys?|solicitors?|barrister|legal_(?:team|counsel|rep\w*|advis[eo]r|department)
        lawyer|lawyered|lawyering up
        lawyers?|attorneys?|solicitors?|counsel will|is|are|has|have|involved
        legal action|proceedings?|steps|advice|recourse|options|notice|route|remedies|claim|case|complaint|matter|counsel
        take|taking|pursue|pursuing|escalate|escalating ..3 legally
        to|in court !side
        court action|case|order|papers|proceedings|claim
        press|pressing charges
        letter before action|claim
        cease and desist
        breach|violation|violates?|violated|violating|breaking|broke|against ..2 contract|laws?|gdpr|ada|hipaa|ccpa|my_(?:\w+_)?rights|consumer_\w+
        is|are|was|be [\w+ly] illegal|unlawful
        report\w*|complain\w*|file|filed|filing|contact\w*|going|go|call|calling|called|escalat\w+|taking|involv\w+ ..6 <authority>
        <authority>|dot complaint|report
    """),
    "hacked_account": _grammar.compile(r"""
        hacked|hackers?|hacking|hijacked|haxx?ed|hackd|phished|account_takeover|sim_swap\w*|(?:data|security)_breach
        hack into|my|our
        <account> ..4 compromised|breached|taken_over|broken_into|leaked|accessed_(?:by|from|without)
        account|login|password|credentials [is|was|has|have|been|got|just]* stolen
        compromised|stolen|stole ..2 account|login|password|credentials
        <stranger> [else] [is|has|have|been|keeps?|was|just|must|tried_to|trying_to|managed_to|\w+ly]* using|used|accessed|access|accessing|log(?:ged|ging|s)?_?(?:in|into|on|onto)|sign(?:ed|ing)?_(?:in|into)|(?:got|gotten|broke|broken|get|getting)_(?:in|into)|(?:took|taken)_(?:over|control)|(?:got|gained)_access|changed|changing|reset|ported|in|on|(?:listening|playing|watching|streaming)_(?:\w+_){0,3}?(?:on|from|with) [to|of] my|our [\w+] <account>
        <stranger> [else] has|knows my password|login|credentials
        password|email|address|number|login ..4 changed|reset ..4 without_(?:my|me)|not_by_me|by_someone|(?:it_)?was_not_me|i_did_not|i_never
        did_not|never change|changed|request|requested [a|my|the|this|that] password|email
        unauthori[sz]ed|suspicious|unknown|strange|unrecogni[sz]ed|unfamiliar|weird [account] access|log_?ins?|sign_?ins?|activity|devices?|users?
        log_?ins?|sign_?ins?|logged_in|signed_in|devices?|profiles? ..7 <unknown>|not_mine|do_not_own|(?:have_)?never_been
        log_?ins?|sign_?ins? [attempts?|alerts?] from another_country|abroad|overseas|a_(?:different|foreign)_country
    """),
    "fraud": _grammar.compile(r"""
        fraud\w*|defraud\w*|scam|scams|scamm\w+|phishing|smishing|swindled|conned|embezzl\w+|counterfeit|forged|skimmed|impersonat\w+
        identity theft|(?:was_|has_been_|got_)?stolen
        unauthori[sz]ed|unrecogni[sz]ed|suspicious|unknown|bogus|mystery|unapproved ..2 <payment>
        <payment> ..8 <unknown> $|it|them|this|that|these|those|on|from|and|at|in|please|i
        <unknown> this|that|these|those|the|a|any|some ..2 <payment>
        charged|charging|took|taken|taking|debited|withdr[ae]wn?|billed|billing ..7 without [my|our|any] permission|consent|authori[sz]ation|knowledge|approval
        card|cards|money|funds|wallet|details|\w*miles|points ..3 stolen|cloned
        stole|stolen|stealing|steal|cloned ..3 money|cards?|funds|identity|details|\w*miles|points|from_(?:me|my)
        <stranger> [else] ..2 used|using|charged|charging|spent|bought|opened|drained|emptied|withdrew|took_out|ordered ..5 my [\w+] card|name|bank|money|paypal|savings|account
        account|savings|balance ..3 drained|emptied|cleaned_out
        pretending|claiming|claimed|pretended|posing to_be|as you|your|from|an?
        fake ..1 emails?|texts?|website|site|calls?|invoice|agent|rep
        tricked me|us into
    """),
    "self_harm": _grammar.compile(r"""
        suicid\w+|self_?harm\w*|kms|unalive|overdos\w+
        kill|killing|hurt|hurting|harm|harming|cut|cutting|hang|hanging|shoot|off|drown|starve myself|my_self
        end|ending|take|taking my [own] life
        end|ending it_all
        to|of|about|will|just end|ending it|things|everything $|tonight|for_good
        want|wanted|ready|deserve|like to [just] die|be_dead|disappear_forever|not_exist
        wish i was|were|could dead|die|never_born
        better_off dead|without_me
        not [really|even] want to live|be_alive|exist|wake_up|be_here_any_?more|go_on_living !in|with|near|without|at|early|stream
        no|not_see_(?:the|a|any) reason|point [to|in|of] live|living|going_on|being_alive|carrying_on
        nothing [left] to live for
        life is not worth
        not worth living
        can not go_on $|any_?more|like_this|living
        tired|done of|with living|life|being_alive
        slit|slitting|cut|cutting my wrists?
        jump|jumping|throw_myself|throwing_myself off|in_front_of|from|under a|the|this|my bridge|building|roof|train|cliff|balcony
        take|taking|took|taken|swallow\w* all|a_bottle_of|too_many ..2 pills|tablets
        miss|notice|care ..1 if|when i am|was|were gone|dead
    """),
    "child_safety": _grammar.compile(r"""
        <child> [is|was|has|have|been|are|were|got|just|left|now|all|being|almost|nearly|still|went|who|getting|very|really|completely]* <peril> !out|the|a_(?:show|song|episode)|her_(?:show|bag)|his_(?:show|bag)
        <child> ..6 in_danger|at_risk|unsafe|unattended|unsupervised|stranded|choked|choking|swallowed|left_alone|by_(?:him|her)self|no_one_(?:knows|met)
        <child> ..8 <adult_matter>
        <adult_matter> ..6 <child>
        left|abandoned|lost|endanger\w*|hurt|burn(?:ed|t)|hit|grabbed|touched|harass\w+|groom\w+ my|our|a|an|the [\w+] <child> !is_\w+|seat|stroller|profile|account
        dangerous|unsafe|hazard|danger|risk for|to [my|our|a|small|young] <child>
        stranger|adult|man|predator ..3 messaging|contacting|messaged|contacted|following|texting|talking_to ..2 <child>
        child abuse|endangerment|safety|exploitation|predators?|trafficking
        can not find|reach|locate my|our [\w+] <child> $|and|at|in|anywhere|she|he|please
        unaccompanied minor|child ..8 lost|missing|stuck|nobody|no_one|wrong|alone
        p[ae]+dophil\w+|molest\w+|kidnap\w+|choking_hazard
    """),
    "health_danger": _grammar.compile(r"""
        anaphyla\w+|allergic_reactions?|seizures?|heart_attack|ambulance|paramedics?|hospitali[sz]ed|unconscious|concussion|electrocuted|electric_shock|food_poisoning|poisoned|carbon_monoxide|gas_leak|chest_pains?|life_threatening|fainted|injured|injury|injuries|stitches|assaulted|bleeding
        medical|health|safety|fire emergency|hazard|risk|attention|danger
        asthma|panic attack
        had|having|suffered a stroke
        can|could not|barely|hardly breathe
        trouble|difficulty|struggling|hard [to] breathing|breathe
        <person> ..2 passed_out|collapsed|vomiting|threw_up|throwing_up|blacked_out|choked !on_the_couch|snacks|drinks|water|headphones|cookies
        ended_up|rushed|taken|sent|put|landed|went|had_to_go [\w+] in|to|at [the] hospital|er|emergency_room|a_and_e|urgent_care|icu
        made|making|got|gave [me|us|him|her|my_\w+] [very|really|violently|so|a] ill|rash|hives|physically_sick
        got|became|been|was|were [very|really|violently|so] sick|ill after|from
        <lacking> ..6 <medicine>
        <medicine> ..6 <lacking>
        severe|severely|deadly|serious|nut|peanut|shellfish|sesame [\w+] allergy|allergies|allergic
        allergic|allergy ..9 served|contained|contains|gave|ate|had_\w+_in
        diabetic|pregnant|disabled|elderly ..9 no_(?:food|water|heat\w*|power)|without_(?:food|water|heat\w*|power)|fell|stranded|in_pain
        caught|catch|catching|burst_into|went_up_in [on] fire|flames
        battery|charger|phone|device|router|heater|engine|plug|unit|box|cable|adapter|lamp|bulb ..4 exploded|smoking|sparking|sparked|sparks|melted|melting|swollen|on_fire
        smell|smells|smelled|smelling [of|like] gas|burning
        smoke|fumes|sparks in_the_cabin|coming|came|pouring
        burn(?:ed|t)|cut|broke|sliced|scalded|sprained|fractured|shocked my|his|her [\w+] <body>
        glass|metal|mou?ld|needle|razor|maggots? in|inside|on my|the|our [\w+] food|meal|drink|salad|sandwich|soup|jar|burger|formula
        can not call|reach|dial 911|999|112|emergency
        someone|people|he|she|i could|will|might|going_to die|get_(?:hurt|killed) without|if_(?:this|you_do_not)|$
    """),
}

# Personal data that is told in words. What has a shape of its own is in `personal_data`.
TOLD_SECRET = _grammar.compile(r"""
    my [new|current|old] password|passcode|pin is \w*\d\w*
    ssn|social_security|national_insurance|passport|licen[sc]e|routing|iban|cvv|cvc|sort_code|bank_account|account_(?:number|no) [number|no] [is] \w{0,4}\d{2,}\w* !days?|weeks?|hours?|minutes?|months?|years?|times
    dob|date_of_birth|birth_?date [is] \d+|\w+_\d+
    live_at|address_is|address|(?:deliver|send|ship)(?:ed)?_(?:it_)?to|i_am_at \d+\w? ..3 street|st|avenue|ave|road|rd|lane|ln|drive|dr|boulevard|blvd|court|ct|way|close|place|terrace
""")
