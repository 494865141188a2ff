"""The classes of English words that the rules tell apart. Nouns and verbs are given as lemmas."""


def _words(text: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in text.split())


# "A group of people" is about people. A measure becomes their attribute; a vague amount does not.
MEASURES = _words(
    "assortment band batch bouquet bunch bundle clump cluster collection couple crowd dozen flock "
    "gang group half handful heap herd hundred line pack pair part patch piece pile row series set "
    "slice stack swarm team thousand trio"
)
AMOUNTS = _words(
    "all amount bit both each few kind lot many most number plenty several some sort type variety"
)
CONTAINERS = _words(
    "bag basket bin bottle bowl box bucket can carton container cup dish glass jar jug mug pan "
    "pitcher plate platter pot tray tub vase"
)
DEPICTIONS = _words(
    "close-up closeup drawing image painting photo photograph picture portrait scene shot view"
)
# Between two prepositions, these name a place and not a thing: "on top of", "at the edge of".
REGIONS = _words(
    "back base bottom center centre edge end front left middle midst rear right side top"
)

# People and animals: what can act, when a sentence leaves open who does.
AGENTS = _words(
    "adult animal athlete baby bear bicyclist biker bird boy cat child climber couple cow crowd "
    "cyclist dog elephant family giraffe girl group guy hiker horse kid lady man people person "
    "player puppy rider runner sheep skateboarder skater skier snowboarder surfer swimmer teenager "
    "toddler woman worker zebra"
)
ING_NOUNS = _words(
    "awning bedding building carving ceiling clearing clothing covering crossing drawing dressing "
    "duckling earring evening fencing filling flooring frosting icing lettering lighting marking "
    "molding morning netting opening painting paneling pudding railing scaffolding seasoning "
    "seating setting sibling siding stocking topping wedding wiring writing"
)
# Their plural is their dictionary form: "shorts" are not several of "short".
PLURAL_NAMES = _words(
    "clothes glasses goggles graffiti jeans overalls pajamas pants scissors shorts stairs "
    "sunglasses tights trousers woods"
)

SIZES = _words("big giant huge large little long short small tall tiny")
COLOURS = _words(
    "beige black blond blonde blue brown gold golden gray green grey maroon navy orange pink "
    "purple red silver tan teal turquoise white yellow"
)
SHADES = _words("bright dark deep hot light lime navy neon pale royal")
# Before another noun, these describe it ("a brick wall") where others name it ("a tennis ball").
QUALITIES = _words(
    "adult aluminum asphalt baby bamboo brass brick bronze camouflage canvas cardboard cement "
    "ceramic chocolate chrome cloth concrete cotton denim dirt female glass granite gravel iron "
    "khaki leather male marble metal oval paper plaid plastic porcelain rock round rubber square "
    "steel stone straw tile toy wicker wire wood wooden wool"
).union(COLOURS, SIZES)
# An adjective and a noun that name one thing.
FIXED_NAMES = _words(
    "cutting_board dining_room dining_table dirt_bike french_fry high_chair hot_dog hot_tub "
    "light_bulb light_fixture light_pole living_room orange_juice polar_bear remote_control "
    "rock_climber swimming_pool teddy_bear wet_suit"
)
UNINFORMATIVE = _words("other same own such various different")

_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
DIGITS = {word: str(value) for value, word in enumerate(_NUMBERS.split(), start=1)}

PERSONS = {"he": "man", "him": "man", "his": "man", "she": "woman", "her": "woman"}
PERSONS |= {"they": "people", "them": "people", "their": "people"}
NEVER_CALLED = {
    "man": _words("girl lady woman"),
    "woman": _words("boy guy man"),
    "people": _words(""),
}
INDEFINITES = {"someone": "person", "somebody": "person", "something": "something"}
SPEAKERS = _words("i me my we us our you your")
RELATIVES = _words("that which who whom whose")

# Adverbs that form one preposition with the one after them: "next to", "ahead of".
PREPOSITION_STARTS = _words("adjacent ahead apart away close full inside next out outside")
PARTICLES = _words("across along around away back by down in off on out over past through up")
PLACES = _words(
    "aloft barefoot downhill high indoors inside midair nearby outdoors outside overhead "
    "underwater uphill upside-down backwards sideways together alone"
)
SAME_PREPOSITION = {
    "along side": "alongside",
    "atop": "on top of",
    "below": "under",
    "beneath": "under",
    "inside of": "inside",
    "off of": "off",
    "outside of": "outside",
    "towards": "toward",
    "underneath": "under",
    "upon": "on",
}

# Verbs that only lead to another: "tries to catch".
LEADING_VERBS = _words("appear attempt be begin continue get go have help prepare seem start try")
# Participles that add nothing to their preposition: "located on".
EMPTY_VERBS = _words("be locate position see show situate")
