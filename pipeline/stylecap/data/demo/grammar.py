"""The demo's captions, from a seeded grammar.

In a rule, `<name>` stands for a phrase of that name, and `|` or a line break parts alternatives.
The scene's thing, place and size and the caption's style each bring phrases of their own. A
stylized caption is a factual one with an adjective or a phrase added, which a dependency parser
sees as a subtree: that is what MemCap learns to cut out and put back.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from random import Random

from stylecap.data.demo.drawing import Scene
from stylecap.store.manifest import FACTUAL

Productions = dict[str, str]  # the alternatives for each `<name>`


@dataclass(frozen=True)
class Grammar:
    common: Productions
    things: Mapping[str, Productions]
    places: Mapping[
        str, Productions
    ]  # `where` is for things on the ground, and `above` for the kite
    sizes: Mapping[str, Productions]
    styles: Mapping[str, Productions]
    names: Mapping[str, str]  # of things and colours, where they are not the scene's own
    factual_frames: str
    stylized_frames: str
    finish: Callable[[str], str]

    def describe(self, scene: Scene, style: str, rng: Random) -> str:
        """One sentence about the scene: factual, or in one of `styles`."""
        thing, place = self.things[scene.thing], self.places[scene.place]
        rules = self.common | thing | self.sizes[scene.size]
        rules["thing"], rules["colour"] = (
            self.names.get(n, n) for n in (scene.thing, scene.colour)
        )
        rules["where"] = place["above" if scene.thing == "kite" else "where"]
        if style == FACTUAL:
            return self.finish(_expand(self.factual_frames, rules, rng))
        own = self.styles[style]
        rules["mood"] = own["mood"]
        rules["flourish"] = "|".join(source[style] for source in (thing, place, own))
        return self.finish(_expand(self.stylized_frames, rules, rng))


def _expand(rule: str, rules: Productions, rng: Random) -> str:
    choice = rng.choice(re.split(r"[|\n]", rule)).strip()
    return re.sub(r"<(\w+)>", lambda name: _expand(rules[name[1]], rules, rng), choice)
