"""The stories behind generated problems. Each follows one amount through a series of events.

The recording is keyed by these words: change one, and its problems must be recorded again.
"""

from typing import Literal, NamedTuple

Operator = Literal["+", "-", "*", "/"]


class Event(NamedTuple):
    operator: Operator
    sentence: str
    label: str


class Family(NamedTuple):
    name: str
    opening: str
    question: str
    quantity: str
    events: tuple[Event, ...]


NAMES = ("Ada", "Bruno", "Chen", "Dara", "Emil", "Farah", "Gus", "Hana", "Ivo", "Jun", "Kofi", "Lena")

FAMILIES = (
    Family(
        "bakery",
        "{name}'s bakery has {n} rolls on the shelf.",
        "How many rolls are on the shelf now?",
        "the number of rolls",
        (
            Event("+", "{name} bakes {n} more rolls", "the baking"),
            Event("+", "a van delivers {n} more rolls", "the delivery"),
            Event("-", "a cafe buys {n} rolls", "the sale"),
            Event("-", "{name} throws out {n} stale rolls", "the stale ones go"),
            Event("*", "the night shift makes the number of rolls {n} times as large", "the night shift"),
            Event("/", "{name} splits the rolls into {n} equal piles and keeps only one pile", "the split"),
        ),
    ),
    Family(
        "savings",
        "{name} has {n} dollars.",
        "How many dollars does {name} have now?",
        "the number of dollars",
        (
            Event("+", "{name} earns {n} dollars by walking dogs", "the dog walking"),
            Event("+", "an aunt gives {name} {n} dollars", "the gift"),
            Event("-", "{name} spends {n} dollars on a book", "buying the book"),
            Event("-", "{name} pays {n} dollars for a ticket", "buying the ticket"),
            Event("*", "a lucky trade multiplies all of the money by {n}", "the trade"),
            Event("/", "{name} divides the money into {n} equal shares and keeps only one share", "the sharing"),
        ),
    ),
    Family(
        "tank",
        "The tank in {name}'s garden holds {n} liters of water.",
        "How many liters are in the tank now?",
        "the number of liters",
        (
            Event("+", "rain adds {n} liters", "the rain"),
            Event("+", "{name} pours in {n} liters", "the pouring"),
            Event("-", "{n} liters leak out", "the leak"),
            Event("-", "{name} uses {n} liters on the roses", "the watering"),
            Event("*", "a pump makes the amount of water {n} times as large", "the pumping"),
            Event("/", "the water is divided into {n} equal parts and only one part stays", "the dividing"),
        ),
    ),
    Family(
        "game",
        "{name} starts a board game with {n} points.",
        "How many points does {name} have now?",
        "the score",
        (
            Event("+", "{name} wins {n} points in a duel", "the duel"),
            Event("+", "a treasure chest adds {n} points", "the chest"),
            Event("-", "{name} loses {n} points in a trap", "the trap"),
            Event("-", "a toll bridge costs {n} points", "the toll"),
            Event("*", "a bonus card multiplies the score by {n}", "the bonus"),
            Event("/", "a curse divides the score by {n}", "the curse"),
        ),
    ),
    Family(
        "pond",
        "{name} counts {n} fish in a pond.",
        "How many fish are in the pond now?",
        "the number of fish",
        (
            Event("+", "{name} puts {n} new fish into the pond", "the stocking"),
            Event("+", "{n} fish swim in from a stream", "the arrivals"),
            Event("-", "a heron eats {n} fish", "the heron's visit"),
            Event("-", "anglers take {n} fish away", "the angling"),
            Event("*", "the number of fish grows to {n} times its size", "the growth"),
            Event("/", "the fish are sorted into {n} equal groups and only one group stays", "the sorting"),
        ),
    ),
    Family(
        "machine",
        "{name} types the number {n} into a machine.",
        "What number does the machine show now?",
        "the number",
        (
            Event("+", "the red button adds {n}", "the red button"),
            Event("+", "the green button raises the number by {n}", "the green button"),
            Event("-", "the blue button subtracts {n}", "the blue button"),
            Event("-", "the gray button lowers the number by {n}", "the gray button"),
            Event("*", "the lever multiplies the number by {n}", "the lever"),
            Event("/", "the dial divides the number by {n}", "the dial"),
        ),
    ),
)
