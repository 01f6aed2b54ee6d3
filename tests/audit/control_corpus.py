"""Writes the control corpora in data/ when run: dull paragraphs, some with a generated problem planted in them.

A document's id says how it was planted and which problem it holds. `CORPORA` says what the audit must make of it.
"""

import json
import random
import re
import textwrap
from pathlib import Path

from scratchwork.problems import generate_problems

DATA = Path(__file__).parents[2] / "data"
SENTENCES = (
    "The library opens an hour later during the winter months.",
    "Volunteers repainted the benches along the canal path.",
    "Minutes of the last meeting are pinned up beside the door.",
    "Bring a pencil, and leave wet coats in the hall.",
    "The choir is still looking for two tenors.",
    "Seed potatoes should be kept somewhere cool and bright.",
    "Buses will stop on the far side of the square until the roadworks end.",
    "Lost property is cleared out at the end of each term.",
    "Please rinse jars before they go into the green bin.",
    "Next week's walk follows the old railway line.",
    "Solutions will be discussed on Thursday.",
    "Thanks to everyone who helped to stack the chairs.",
)
PARAPHRASES = {
    "Ivo's": "Overnight, Ivo's stock of 28 bread rolls is doubled. After selling 4 to a cafe, what is left?",
    "Lena": "Starting from 57, Lena's machine takes 34 away and then puts 13 on. Which result appears?",
}


def rewrapped(statement):
    return [textwrap.fill(statement, 28, initial_indent="> ", subsequent_indent="> ")]


def in_wide_capitals(statement):
    return ["".join(chr(ord(letter) + 0xFEE0) if letter.isalnum() else letter for letter in statement.upper())]


def with_a_number_changed(statement):
    middle = min(re.finditer(r"\d+", statement), key=lambda number: abs(number.start() - len(statement) / 2))
    return [f"{statement[: middle.start()]}{int(middle[0]) + 1}{statement[middle.end() :]}"]


def in_halves(statement):
    words = statement.split()
    return [" ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])]


# For each way to plant: what it makes of a statement, the problems that get it, and the verdict that is due.
PLANTS = {
    "verbatim": (lambda statement: [statement], (3, 10, 16, 24, 32, 41), "contaminated"),
    "rewrapped": (rewrapped, (7, 20, 25, 38, 49), "contaminated"),
    "wide-capitals": (in_wide_capitals, (13, 35), "contaminated"),
    "number-changed": (with_a_number_changed, (19, 54), "clean"),
    "split": (in_halves, (27, 58), "clean"),
    "paraphrased": (lambda statement: [PARAPHRASES[statement.split()[0]]], (0, 5), "clean"),
}
HARD_PLANTS = {
    "verbatim": (lambda statement: [statement], (3, 10, 16, 24, 32), "contaminated"),
    "rewrapped": (rewrapped, (7, 20, 25, 38), "contaminated"),
    "wide-capitals": (in_wide_capitals, (13, 35), "contaminated"),
    "number-changed": (with_a_number_changed, (19, 30), "clean"),
    "split": (in_halves, (5, 27), "clean"),
}
# For each level of problems: its file, the size and seed of its study, and the plants.
CORPORA = {
    "easy": (DATA / "control-corpus.jsonl", (60, 2026), PLANTS),
    "clear": (DATA / "control-corpus-clear.jsonl", (40, 2030), HARD_PLANTS),
}


def control_corpus(level):
    _, drawn, plants = CORPORA[level]
    problems, draw = generate_problems(*drawn, level), random.Random(2026)

    def padding():
        return " ".join(sorted(SENTENCES, key=lambda _: draw.random())[:2])

    documents = {f"control/filler/{number}": f"{padding()} {padding()}" for number in range(10)}
    for way, (plant, numbers, _) in plants.items():
        for problem in (problems[number] for number in numbers):
            for part, text in enumerate(plant(problem.statement)):
                documents[f"control/{way}/{problem.id}/{part}"] = f"{padding()}\n{text}\n{padding()}"
    return "".join(
        json.dumps({"id": name, "text": text}, ensure_ascii=False) + "\n" for name, text in documents.items()
    )


if __name__ == "__main__":
    for level, (file, _, _) in CORPORA.items():
        file.write_text(control_corpus(level), encoding="utf-8")
