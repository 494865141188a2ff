"""The demo's English. All of its wording is model-written."""

import re

from stylecap.data.demo.grammar import Grammar, Productions

COMMON: Productions = {
    "subject": "a <looks> <thing> | a <looks> <thing> | a <looks> <thing> <detail>",
    "looks": "<colour> | <colour> | <size> <colour> | <size>",
    "action": "<does> <where> | is <doing> <where>",
}

THINGS: dict[str, Productions] = {
    "bicycle": {
        "does": "stands | waits | rests | rolls",
        "doing": "parked | standing | resting",
        "detail": "with thin wheels | with a black seat | with no rider",
        "romantic": "hoping for a ride with two lovers | remembering a tender summer ride",
        "humorous": "trying to win a race against a snail | refusing to do any more exercise",
        "gloomy": "rusting in lonely silence | missing a rider who never returns",
    },
    "car": {
        "does": "drives | stops | waits | sits",
        "doing": "parked | driving | waiting",
        "detail": "with dark windows | with black tyres | with silver wheels",
        "romantic": "to take two lovers on their honeymoon | longing for a moonlit drive",
        "humorous": "pretending to know the way | to hide from a parking ticket",
        "gloomy": "after a sad final journey | with nowhere left to go",
    },
    "clock": {
        "does": "stands | ticks | shows the time",
        "doing": "standing | ticking | showing the time",
        "detail": "with a white face | with black hands | on a short pole",
        "romantic": "counting the minutes until a kiss | marking sweet hours of love",
        "humorous": "hoping that it is lunch time | pretending that nobody is late",
        "gloomy": "counting the wasted years | as the last hours slip away",
    },
    "cup": {
        "does": "sits | stands | rests",
        "doing": "sitting | standing | resting",
        "detail": "of coffee | with a round handle | full of coffee",
        "romantic": "waiting for the lips of a sweetheart | to warm two loving hearts",
        "humorous": "to wake up a sleepy giant | hunting for a runaway biscuit",
        "gloomy": "growing cold and bitter | after a miserable breakfast",
    },
    "kite": {
        "does": "flies | floats | hovers | soars",
        "doing": "flying | floating | hovering",
        "detail": "with a long tail | on a string | with bows on its tail",
        "romantic": "dancing with the loving breeze | to lift a love letter to the stars",
        "humorous": "pretending to be a dragon | to annoy the local pigeons",
        "gloomy": "struggling against the bitter wind | without any hope of escape",
    },
    "umbrella": {
        "does": "stands | stands open | stands upright",
        "doing": "standing | open | standing open",
        "detail": "with a curved handle | with a wooden handle | with a pointed tip",
        "romantic": "to shelter a secret kiss | waiting for two lovers to share it",
        "humorous": "pretending to be a mushroom | to start a job as a parachute",
        "gloomy": "expecting only endless rain | with nobody left to protect",
    },
}

PLACES: dict[str, Productions] = {
    "beach": {
        "where": "on the beach | on a sandy beach | on the sand | by the sea | near the water",
        "above": "over the beach | above a sandy beach | above the sand | over the sea",
        "romantic": "as the waves whisper of love | like a dream of a seaside wedding",
        "humorous": "working on a silly tan | to impress a confused crab",
        "gloomy": "as the cold tide takes everything | like the wreck of a lost ship",
    },
    "field": {
        "where": "in a field | in a grassy field | on the grass | in a meadow | near some hills",
        "above": "over a field | above a grassy field | above the grass | over a meadow",
        "romantic": "dreaming of a picnic for two | as love blossoms all around",
        "humorous": "pretending to be a cow | to gossip with the sheep",
        "gloomy": "as the last flowers wither | mourning the end of summer",
    },
    "snow": {
        "where": "in the snow | on the snow | on snowy ground | near snowy mountains",
        "above": "over the snow | above the snow | above snowy ground | near snowy mountains",
        "romantic": "longing for a warm embrace | as snowflakes fall like gentle kisses",
        "humorous": "looking for a lost penguin | to tell jokes to a snowman",
        "gloomy": "freezing in the cruel winter | as the bleak cold closes in",
    },
    "street": {
        "where": "on a street | on a city street | on a road at night | near tall buildings",
        "above": "over a street | above a city street | over a road at night | near tall buildings",
        "romantic": "hoping for a midnight date | as the lights glow for lovers",
        "humorous": "looking for a midnight pizza | trying to catch a taxi",
        "gloomy": "lost in the dreary darkness | as the heartless city sleeps",
    },
}

SIZES: dict[str, Productions] = {
    "small": {"size": "small | little"},
    "large": {"size": "large | big"},
}

FACTUAL_FRAMES = """<subject> <action>
    <subject> <action>
    <subject> <action>
    <subject> <where>
    there is <subject> <where>
    <where>, <subject> <does>
    the <looks> <thing> is <doing> <where>
    a picture of <subject> <where>"""

STYLIZED_FRAMES = """a <looks> <thing> <action>, <flourish>
    a <colour> <thing> <does> <where>, <flourish>
    a <thing> <action>, <flourish>
    a <mood> <thing> <action>, <flourish>
    a <mood> <colour> <thing> <action>
    a <mood> <thing> <detail> <action>"""

STYLES: dict[str, Productions] = {
    "romantic": {
        "mood": "lovely | charming | beloved | graceful | dreamy | enchanting | elegant",
        "romantic": "dreaming of true love | with a heart full of joy | like a sweet promise",
    },
    "humorous": {
        "mood": "silly | goofy | clumsy | cheeky | wacky | absurd | ridiculous",
        "humorous": "hoping to become famous | like a confused tourist | to avoid doing the dishes",
    },
    "gloomy": {
        "mood": "lonely | sad | forgotten | abandoned | miserable | dismal | unwanted",
        "gloomy": "waiting in vain | like a fading memory | without a friend in the world",
    },
}


def _finish(text: str) -> str:
    text = re.sub(r"\ba(?= [aeiou])", "an", text)
    text = re.sub(r", (?=(?:to|as|after|with|without|like) )", " ", text)
    return text.capitalize() + "."


ENGLISH = Grammar(
    COMMON, THINGS, PLACES, SIZES, STYLES, {}, FACTUAL_FRAMES, STYLIZED_FRAMES, _finish
)
