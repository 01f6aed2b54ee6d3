import pytest
from hypothesis import given
from hypothesis import strategies as st

from scratchwork.measures import looks_english, split_at, split_units

PIECES = ["```", "$$", "\\[", "\\]", "\\(", "\\)", "\n", "\r\n", " ", ". ", "!", "?", "。", '"', "5", "a", "So", "---"]


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("One thing. Another? Yes!  Done", ["One thing.", "Another?", "Yes!", "Done"]),
        ("first line\r\nsecond line\n\n\nthird", ["first line", "second line", "third"]),
        ("terse notes. no capitals. x = 2. y = 3.", ["terse notes.", "no capitals.", "x = 2.", "y = 3."]),
        ("It costs $1.10. The bat is $1 more.", ["It costs $1.10.", "The bat is $1 more."]),
        ('He said "stop." Then he left.', ['He said "stop."', "Then he left."]),
        ("1. Add them. 2. Halve it.", ["1. Add them.", "2. Halve it."]),
        ("Hmm... Maybe not.", ["Hmm...", "Maybe not."]),
        ("Done.\n\n---\n\nNext.", ["Done.\n\n---", "Next."]),
        ("先算和。然后除以二！对吗？", ["先算和。", "然后除以二！", "对吗？"]),
        (
            "Code:\n```py\na = 1\n\nb = 2. # Two. Yes\n```\nDone.",
            ["Code:", "```py\na = 1\n\nb = 2. # Two. Yes\n```", "Done."],
        ),
        ("An open ``` fence. It swallows nothing.", ["An open ``` fence.", "It swallows nothing."]),
        ("Cheap, $$ or less.\n\nDear, $$ or more.", ["Cheap, $$ or less.", "Dear, $$ or more."]),
        (" \n\t", []),
        ("???", ["???"]),
    ],
)
def test_splits_at_lines_and_sentences(text, units):
    assert split_units(text) == units


@pytest.mark.parametrize(
    "text",
    [
        "So 5! Is 120 and n! Grows, as does (n - 1)! Too.",
        "Take 3.14 and .5 of it.",
        "Use a prime, e.g. Seven, i.e. Not six.",
        "The terms 1, 2, ... n are summed.",
        "$$\nx = 1. \\\\\nY = 2\n$$",
        "\\[\na = 1. B = 2\n\\]",
        "\\begin{align*}\na &= 1. \\\\\nb &= 2\n\\end{align*}",
        "Here \\(a. B\\) and `c. D` hold.",
        "**Step 2. Add them.**",
    ],
)
def test_keeps_whole(text):
    assert split_units(text) == [text]


@pytest.mark.parametrize(
    "units",
    [
        ["One\nline break;", "3.5 is odd.", "5!", "e.g.", "so?"],
        ["$$ a. b $$ and \\[ c; d \\].", "```\nx; y\n\nz\n``` or \\begin{align} a; b \\end{align}"],
    ],
)
def test_the_papers_units_end_at_a_blank_line_or_after_a_stop(units):
    assert split_at(" ".join(units) + "\r\n \r\nNo stop\n\nLast") == [*units, "No stop", "Last"]


@pytest.mark.parametrize("split", [split_units, split_at])
@given(st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=40).map("".join)))
def test_units_are_the_text_in_order_less_white_space(split, text):
    rest = text
    for unit in split(text):
        assert unit and unit == unit.strip()
        assert rest.lstrip().startswith(unit)
        rest = rest.lstrip()[len(unit) :]
    assert not rest.strip()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "12 + 5 = 17",
        "Need gcd. Try mod 7.",
        "Let α, β and θ be the angles.",
        "The word 你好 is a greeting in Chinese.",
    ],
)
def test_english_and_bare_arithmetic_look_english(text):
    assert looks_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "首先，我们计算 12 + 5 = 17。然后乘以 3。",
        "Сначала сложим числа, затем разделим на два.",
        "Wir addieren die Zahlen und teilen das Ergebnis durch zwei.",
        "Nous ajoutons les nombres, donc la somme est 17.",
        "Primero sumamos los números y el resultado es 17.",
    ],
)
def test_other_languages_do_not(text):
    assert not looks_english(text)
