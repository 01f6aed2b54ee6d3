import subprocess
from math import nan

import pandas as pd
import pytest
from made_up_run import ODD_NAME, QUESTION, make_run, write_paper

from scratchwork.params import Params
from scratchwork.places import shipped
from scratchwork.publish.answers import questions, summary, with_interval
from scratchwork.publish.outdated import mark
from scratchwork.publish.style import Style
from scratchwork.stages import StageRecord, read_records
from scratchwork.study import open_study

pytestmark = pytest.mark.xdist_group("paper")
FILES = ("report.html", "paper.tex", "numbers.tex")


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return write_paper(make_run(tmp_path_factory.mktemp("paper"), figure_width="one_column"), times=2)


@pytest.fixture(scope="module")
def revised(tmp_path_factory):
    """With the published figures, and a user's notebook that lays out its table by hand."""
    variables = make_run(tmp_path_factory.mktemp("revised"), show_published=True)
    example = (shipped() / "tests" / "publish" / "own_notebook.txt").read_text()
    study = open_study(variables, "mine")
    exec(example, {"study": study, "pd": pd})
    study.finish()
    return write_paper(variables)


def test_a_users_own_notebook_reaches_the_report_and_the_latex(out):
    page, paper, numbers = ((out / name).read_text() for name in FILES)
    assert all(
        page.count(words) == 1 for words in ("My own finding.", "31,337", 'id="figure-mine"', "25.0 [10.0, 40.0]")
    )
    assert all(
        paper.count(words) == 1 for words in ("My own finding.", "figures/mine.pdf", "{tables/length}", QUESTION)
    )
    assert r"\newcommand{\swMyNumberLow}{10.0}" in numbers
    assert "Big One & 31,337" in (out / "tables" / "length.tex").read_text()


def test_cells_that_run_again_double_nothing(out):
    assert (out / "report.html").read_text().count('id="table-accuracy"') == 1


def test_published_figures_are_a_choice(out, revised):
    for name in FILES[:2]:
        assert "Luo" in (revised / name).read_text() and "Luo et" not in (out / name).read_text()


def test_an_outdated_stamp_is_replaced_compiles_and_comes_off_whole(out, need_program, tmp_path):
    before = [(out / name).read_bytes() for name in FILES]
    mark(out, "First.")
    mark(out, "Run 02_alignment <first>: 100% has changed.")
    stamped = [(out / name).read_text() for name in FILES]
    command = [need_program("pdflatex"), "-halt-on-error", "-output-directory", tmp_path, "paper"]
    done = subprocess.run(command, cwd=out, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    mark(out, "")
    assert all(text.count("Outdated. Run 02") == 1 and "Outdated. First" not in text for text in stamped)
    assert done.returncode == 0 and "numbers.tex is outdated" in done.stdout
    assert [(out / name).read_bytes() for name in FILES] == before


def test_the_terminal_gets_the_answers_with_their_caveats(out):
    lines = summary(list(read_records(out).values()), Style(Params())).splitlines()
    assert lines[:4] == [
        QUESTION,
        "  big: Cannot tell. forced less native: -17 (-40 to +9).",
        "    ! 'big' left the scratchpad empty.",
        f"  {ODD_NAME}: Cannot tell. forced less native: -17 (-40 to +9).",
    ]


@pytest.mark.parametrize(
    ("model", "where", "beside"),
    [
        ("a", {}, True),
        ("a", {"condition": ["native", "forced"]}, True),
        ("a", {"condition": "native"}, False),
        ("b", {"condition": "forced"}, False),
        ("b", {"donor": "a", "donor_condition": "forced"}, True),
        ("a", {"recipient": "a", "arm": "masked"}, False),
    ],
)
def test_a_warning_stands_beside_the_answers_that_it_bears_on(model, where, beside):
    warned = StageRecord("extraction", "", caveats=[{"text": "Empty.", "model": "a", "condition": "forced"}])
    answer = {
        "question": "?",
        "answer": "Yes",
        "model": model,
        "about": "",
        "evidence": "",
        "caveat": "",
        "where": where,
    }
    (question,) = questions([warned, StageRecord("later", "", answers=[answer])], Style(Params()))
    assert question.answers[0].caveats == ["Empty."] * beside


def test_a_later_question_is_brief_but_never_loses_its_caveats():
    caveats = [{"text": text, "model": "a", "condition": ""} for text in ("Empty.", "Loops.")]
    answer = {"answer": "Yes", "model": "a", "about": "", "evidence": "5% (1% to 9%)", "caveat": "", "where": {}}
    records = [
        StageRecord("extraction", "", caveats=caveats, answers=[answer | {"question": name} for name in ("A?", "B?")]),
        StageRecord("later", "", answers=[answer | {"question": "C?"}]),
    ]
    first, later, brief = summary(records, Style(Params())).split("\n\n")
    assert first == "A?\n  a: Yes. 5% (1% to 9%).\n    ! Empty.\n    ! Loops."
    assert later == "C?\n  a: Yes. 5% (1% to 9%).\n    ! Empty. (1 more above.)"
    assert brief.endswith("  B?\n    a: Yes. (!)")


def test_an_interval_is_spelt_in_its_unit():
    assert with_interval(0.42, 0.35, 0.49, "percent") == "42% (35% to 49%)"
    assert with_interval(0.12, -0.03, 0.21, "points") == "+12 points (-3 to +21)"
    assert with_interval(0.5, nan, nan) == "0.50 (no interval)"


def test_the_manuals_example_reaches_the_report(revised):
    page = (revised / "report.html").read_text()
    assert all(words in page for words in ("<b>Never.</b>", "In 92% (", 'id="table-waits"', 'id="figure-waits"'))
