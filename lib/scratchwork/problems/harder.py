"""The hard levels: two people's amounts, each worked out in its own way, and a question that combines them.

The recording is keyed by these words and by the order of the draws: change one, and it must be recorded again.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple, TypeVar

from scratchwork.problems.families import NAMES, Operator
from scratchwork.problems.marked_steps import OPERATIONS
from scratchwork.records import Step

T = TypeVar("T")
PERCENTAGES = (10, 15, 20, 25, 30, 40, 60, 75)


class Setting(NamedTuple):
    place: str
    things: str
    made: str
    make: str
    asides: tuple[str, ...]  # each has a number that plays no part in the answer


SETTINGS = (
    Setting("pottery", "mugs", "glazed", "glaze", ("{n} of the mugs have blue handles.", "The kiln is {n} years old.")),
    Setting(
        "orchard", "pears", "picked", "pick", ("{n} of the pears are on the small side.", "The ladder has {n} rungs.")
    ),
    Setting(
        "print shop", "posters", "printed", "print", ("{n} of the posters show a map.", "The press is {n} feet long.")
    ),
    Setting(
        "nursery", "ferns", "potted", "pot", ("{n} of the ferns are taller than the rest.", "A pot holds {n} ounces.")
    ),
    Setting("workshop", "candles", "poured", "pour", ("{n} of the candles smell of pine.", "Wax costs ${n} a sack.")),
    Setting("bindery", "notebooks", "sewed", "sew", ("{n} of the notebooks are green.", "A notebook has {n} pages.")),
    Setting("kitchen", "pies", "baked", "bake", ("{n} of the pies came out a bit dark.", "The oven has {n} racks.")),
)
# The first aside of a setting counts some of the goods, which a solver can fairly subtract. These cannot bear on the
# answer, and serve the level `clear`.
HARMLESS_ASIDES = ("The {place} is {{n}} years old.", "The {place} is {{n}} miles from town.")


def pick(draw: random.Random, options: Sequence[T]) -> T:
    # Of all its methods, Python promises the same sequence in every version for random() alone.
    return options[int(draw.random() * len(options))]


class Unfit(Exception):
    """The numbers drawn lead to an amount that is not a whole number above one."""


@dataclass
class Story:
    draw: random.Random
    setting: Setting
    sentences: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    def number(self, low: int, high: int) -> int:
        return pick(self.draw, range(low, high + 1))

    def say(self, sentence: str) -> None:
        self.sentences.append(sentence.format(**self.setting._asdict()))

    def step(self, meaning: str, left: int, operator: Operator, right: float) -> int:
        value = OPERATIONS[operator](Fraction(left), Fraction(str(right)))
        if value.denominator != 1 or value < 2:
            raise Unfit
        self.steps.append(Step(meaning.format(**self.setting._asdict()), left, operator, right, int(value)))
        return int(value)


def _by_the_hour(story: Story, who: str) -> int:
    rate, hours, extra = story.number(12, 48), story.number(3, 7), story.number(11, 59)
    story.say(f"{who} {{made}} {rate} {{things}} an hour for {hours} hours, and {extra} more after closing time.")
    by_day = story.step(f"the number that {who} {{made}} before closing time", rate, "*", hours)
    return story.step(f"{who}'s total", by_day, "+", extra)


def _by_minutes(story: Story, who: str) -> int:
    batch, minutes, hours = story.number(4, 19), pick(story.draw, (8, 12, 15, 18, 24, 40, 45)), story.number(2, 6)
    story.say(f"{who} {{made}} {batch} {{things}} every {minutes} minutes for {hours} hours.")
    worked = story.step(f"the number of minutes that {who} worked", hours, "*", 60)
    rounds = story.step(f"the number of {who}'s rounds", worked, "/", minutes)
    return story.step(f"{who}'s total", rounds, "*", batch)


def _percent_backwards(story: Story, who: str) -> int:
    morning, percent, sign = story.number(40, 240), pick(story.draw, PERCENTAGES), pick(story.draw, (1, -1))
    than = "more" if sign > 0 else "fewer"
    story.say(f"{who} {{made}} {morning} {{things}} in the morning, which is {percent}% {than} than in the afternoon.")
    afternoon = story.step(f"{who}'s number in the afternoon", morning, "/", (100 + sign * percent) / 100)
    return story.step(f"{who}'s total", morning, "+", afternoon)


def _times_backwards(story: Story, who: str) -> int:
    first, gap, times = story.number(50, 220), story.number(5, 29), story.number(2, 5)
    than = pick(story.draw, ("more", "fewer"))
    story.say(
        f"{who} {{made}} {first} {{things}} before lunch, which is {gap} {than} than {times} times the number that "
        f"{who} {{made}} after lunch."
    )
    multiple = story.step(f"{times} times {who}'s number after lunch", first, "-" if than == "more" else "+", gap)
    second = story.step(f"{who}'s number after lunch", multiple, "/", times)
    return story.step(f"{who}'s total", first, "+", second)


def _with_losses(story: Story, who: str) -> int:
    loads, each, percent = story.number(4, 16), story.number(12, 45), pick(story.draw, PERCENTAGES[:6])
    story.say(f"{who} {{made}} {loads} batches of {each} {{things}}, but had to throw away {percent}% of them.")
    before = story.step(f"the number that {who} {{made}}", loads, "*", each)
    return story.step(f"the number that {who} kept", before, "*", (100 - percent) / 100)


def _speeding_up(story: Story, who: str) -> int:
    first, percent = story.number(24, 160), pick(story.draw, PERCENTAGES)
    story.say(f"{who} {{made}} {first} {{things}} in a first shift, and {percent}% more than that in a second shift.")
    second = story.step(f"{who}'s number in the second shift", first, "*", (100 + percent) / 100)
    return story.step(f"{who}'s total", first, "+", second)


def _sold_in_boxes(story: Story, amounts: dict[str, int]) -> str:
    box, price = story.number(3, 12), story.number(7, 29)
    story.say(f"They sell all their {{things}} in boxes of {box}, at ${price} a box.")
    boxes = story.step("the number of boxes", _together(story, amounts), "/", box)
    story.step("the number of dollars taken in", boxes, "*", price)
    return "How many dollars do they take in?"


def _finishing_an_order(story: Story, amounts: dict[str, int]) -> str:
    order, rate = story.number(30, 150) * 10, story.number(6, 35)
    story.say(f"Their {{things}} go toward an order of {order}, and a helper will {{make}} the rest at {rate} an hour.")
    missing = story.step("the number still missing", order, "-", _together(story, amounts))
    story.step("the number of hours that the helper needs", missing, "/", rate)
    return "How many hours will the helper need?"


def _evening_out(story: Story, amounts: dict[str, int]) -> str:
    fewer, more = sorted(amounts, key=amounts.__getitem__)
    gap = story.step("the gap between the two", amounts[more], "-", amounts[fewer])
    story.step("the number to hand over", gap, "/", 2)
    return "How many {things} must one of them hand to the other so that both have the same number?"


def _share_of_an_order(story: Story, amounts: dict[str, int]) -> str:
    percent = pick(story.draw, PERCENTAGES[2:])
    story.say(f"Together, their {{things}} make up {percent}% of an order.")
    together = _together(story, amounts)
    order = story.step("the size of the order", together, "/", percent / 100)
    story.step("the number still needed", order, "-", together)
    return "How many more {things} are needed to fill the order?"


def _after_a_gift(story: Story, amounts: dict[str, int]) -> str:
    percent, price = pick(story.draw, PERCENTAGES[:6]), story.number(3, 9)
    story.say(f"They give {percent}% of their {{things}} to a school and sell the rest for ${price} each.")
    sold = story.step("the number sold", _together(story, amounts), "*", (100 - percent) / 100)
    story.step("the number of dollars earned", sold, "*", price)
    return "How many dollars do they earn?"


def _together(story: Story, amounts: dict[str, int]) -> int:
    first, second = amounts.values()
    return story.step("the number that they have together", first, "+", second)


Part = Callable[[Story, str], int]
PARTS: tuple[Part, ...] = (_percent_backwards, _by_minutes, _with_losses, _times_backwards, _by_the_hour, _speeding_up)
ENDINGS = (_sold_in_boxes, _evening_out, _share_of_an_order, _finishing_an_order, _after_a_gift)


def hard_story(draw: random.Random, index: int, clear: bool) -> tuple[str, list[Step], str]:
    """The statement, its steps and its setting. Settings, first parts and endings go round in turn."""
    setting, first, ending = SETTINGS[index % len(SETTINGS)], PARTS[index % len(PARTS)], ENDINGS[index % len(ENDINGS)]
    asides = [aside.format(place=setting.place) for aside in HARMLESS_ASIDES] if clear else setting.asides
    second = pick(draw, [part for part in PARTS if part is not first])
    while True:
        story = Story(draw, setting)
        one = pick(draw, NAMES)
        other = pick(draw, [name for name in NAMES if name != one])
        story.say(f"{one} and {other} spent a day working at the {{place}}.")
        try:
            amounts = {one: first(story, one), other: second(story, other)}
            story.say(pick(draw, asides).format(n=story.number(6, 38)))
            story.say(ending(story, amounts))
        except Unfit:
            continue
        return " ".join(story.sentences), story.steps, setting.place
