"""The word classes from which `sensitive_phrases` is built."""

WORDS = {
    "account": r"""accounts? profile login password email card cards wallet sim number phone details
        credentials identity subscription \w*miles points premium membership""",
    "stranger": r"""someone some_(?:guy|one|person|random|dude|idiot|stranger) (?:a_)?strangers?
        (?:a_)?randos? (?:a_)?thie(?:f|ves) (?:an_)?intruder (?:a_)?crooks? (?:a_)?criminals? who(?=_is)
        someone_(?:in|from)_\w+ another_(?:person|user) (?:an_)?unknown_\w+ random_(?:people|person|guy) my_ex
        other_people whoever""",
    "unknown": r"""(?:do|did|does)_not_(?:even_)?(?:recogni[sz]e|make|authori[sz]e|approve|place)
        never_(?:made|authori[sz]ed|approved|placed|created|added|ordered|bought)
        (?:did_not|never)_(?:order|buy|create|add|move|book|request)
        (?:is|are|was|were)_not_(?:mine|me|made_by_me)""",
    "payment": r"charges? transactions? payments? purchases? withdrawals? transfers? debits? orders?",
    "authority": r"""ftc fcc cfpb faa ofcom ofgem ico accc caa fca bbb better_business_bureau regulators?
        police trading_standards authorities attorney_general state_ag watchdog fbi cops action_fraud
        information_commissioner (?:department|dept)_of_transportation the_dot
        consumer_(?:protection|affairs)""",
    "child": r"""child children kids? (?:my|our|his|her|their|old|young|little|unaccompanied)_(?:sons?|baby)
        a_baby daughters? babies toddlers? infants? newborn minors? niece nephew
        grand(?:son|daughter|child|kids?) \w+_(?:years?|months?|y)_olds? \d+_?yo little_(?:one|girl|boy)
        teen(?:ager)?""",
    "peril": r"""alone unattended unsupervised stranded missing abandoned hurt unsafe danger swallowed choked?
        choking burn(?:ed|t) sick ill fever rash vomiting throwing_up bleeding groomed grooming abused
        harassed touched (?:got|is|was)_(?:lost|cut|shocked|trapped|stuck_in) dehydrated
        overheat(?:ed|ing)""",
    "harm": r"""gave_way fell_apart caught_fire pinned where_(?:he|she|they)_(?:lives?|go(?:es)?_to_school)
        threaten\w* bull(?:y|ied|ying) harass\w+ groom(?:ed|ing) abus(?:ed|ing|ive) stalk\w+
        strangl\w+ suffocat\w+ chok(?:e|ed|ing) drown\w+ trapped collapsed tipped_over toppled
        came_(?:undone|loose) unbuckled injur\w+ (?:around|round)_(?:\w+_){1,3}(?:neck|throat)
        fell_(?:out|off|through|on) sharp_edges? burn(?:ed|t|s) locked_in(?:side)?_(?:the|a) hit_(?:his|her)
        inappropriately meet_(?:up|him) nudes creeps? creepy pressur(?:ed|ing)
        (?:in|into)_(?:his|her|their)_mouth swallow\w* fell(?!_asleep|_for) snapped on_(?:his|her)_own
        by_(?:him|her)self wrong_(?:stop|address|airport|city|flight|train) behead\w+ gore
        graphic_(?:violence|video|images?) violent danger\w* unsafe hazard\w* hurt(?!_to) bleeding
        screaming_in terrified strangers? lured? weapons? drugs could_have_(?:died|been_killed) electrocut\w+
        poison\w* (?:no_one|nobody)_(?:met|came|was_there|is_with)""",
    "adult_matter": r"""porn\w* sexual\w* nud(?:e|es|ity) predators?
        (?:adult|explicit|inappropriate)_(?:content|messages?|videos?|photos?)""",
    "medicine": r"""medications? medicines? meds insulin epi_?pens? inhalers? oxygen prescriptions? dialysis
        chemo\w* (?:heart|medical)_(?:pills|monitor|equipment|device|supplies|alarm|alert) cpap pills
        life_support""",
    "lacking": r"""need needs needed none without lost missing out_of run(?:ning|s)?_out depends? relies rely
        bag bags luggage suitcase inside stuck late delayed not spoiled melted package parcel""",
    "sum": r"\d+ money cash funds",
    "frail": r"""diabetic pregnant disabled elderly wheelchair asthma\w* dementia vulnerable cancer newborn
        baby (?:is|aged|am)_[789]\d [789]\d_years?_old""",
    "appliance": r"""battery charger phone device router heater engine plug unit box cable adapter lamp bulb
        outlet socket kettle oven dryer laptop tv speaker meter boiler microwave toaster console modem cord
        scooter fridge""",
    "food": """food meal drink salad sandwich soup jar burger formula bread pizza cereal yog[h]?urt coffee
        burrito ate""",
    "person": r"""i we he she me us him her my_\w+ passengers? man woman lady someone people customers?
        <child>""",
    "body": r"""hands? fingers? thumb arms? legs? face head eyes? skin foot feet toes? ankle wrist knee mouth
        tooth teeth neck lips? hip ribs? nose collarbone shoulder scalp tongue gums? throat""",
}
