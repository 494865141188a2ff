"""The classes of English words that the rules tell apart. Nouns and verbs are given as lemmas."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# "A group of people" is about people. A measure becomes their attribute; a vague amount does not.
MEASURES = _words(
    "assortment band batch bouquet bunch bundle clump cluster collection couple crowd dozen flock "
    "gang group half handful heap herd hundred line pack pair patch piece pile row series set "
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

COLOURS = _words(
    "beige black blond blonde blue brown gold golden gray green grey maroon navy orange pink "
    "purple red silver tan teal turquoise white yellow"
)
SHADES = _words("bright dark deep hot light lime navy neon pale royal")
# Before another noun, these describe it ("a brick wall") where others name it ("a tennis ball").
QUALITIES = COLOURS | _words(
    "adult aluminum asphalt baby bamboo brass brick bronze camouflage canvas cardboard cement "
    "ceramic chocolate chrome cloth concrete cotton denim dirt female glass granite gravel iron "
    "khaki leather male marble metal paper plaid plastic porcelain rock round rubber square steel "
    "stone straw tile toy wicker wire wood wool"
)
# An adjective and a noun that name one thing.
FIXED_NAMES = frozenset(
    name.strip()
    for name in (
        "cutting board, dining room, dining table, french fry, high chair, hot dog, hot tub, "
        "living room, polar bear, remote control, swimming pool, teddy bear, wet suit"
    ).split(",")
)
UNINFORMATIVE = _words("other same own such various different")

_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
DIGITS = {word: str(value) for value, word in enumerate(_NUMBERS.split(), start=1)}

PERSONS = {"he": "man", "him": "man", "his": "man", "she": "woman", "her": "woman"}
PERSONS |= {"they": "people", "them": "people", "their": "people"}
INDEFINITES = {"someone": "person", "somebody": "person", "something": "something"}
RELATIVES = _words("that which who whom whose")

# Adverbs that form one preposition with the one after them: "next to", "ahead of".
PREPOSITION_STARTS = _words("adjacent ahead apart away close full inside next out outside")
PARTICLES = _words("across along around away back by down in off on out over past through up")
PLACES = _words(
    "aloft barefoot downhill high indoors inside midair nearby outdoors outside "
    "overhead underwater uphill upside upside-down backwards sideways together alone"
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
LEADING_VERBS = _words("appear attempt be begin continue get go prepare seem start try")
# Participles that add nothing to their preposition: "located on".
EMPTY_VERBS = _words("be locate position see show situate")
