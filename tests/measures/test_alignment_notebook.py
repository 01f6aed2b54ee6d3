"""The verdicts, families, pairs and answers of notebook 02."""

import pytest

from notebook_runner import attempts_of, run_notebooks
from report_of import report_of
from scratchwork.records import StudyError
from scratchwork.results.reply_ids import unpack, values_by_reply

pytestmark = pytest.mark.xdist_group("alignment notebook")
PROBLEMS = range(200)
CHOICE = "Which?\n\nA. this\nB. that\nC. both\nD. neither"
# For each model: whether problem n is right under native and under forced, and whether forced ran as meant.
MODELS = {
    "alike": (lambda n: n % 2, lambda n: n % 2, lambda n: True),
    "worse": (lambda n: n % 2, lambda n: n % 2 and n > 12, lambda n: True),
    "broken": (lambda n: n % 2, lambda n: n % 2, lambda n: n < 16),
    "shaky": (lambda n: n % 2, lambda n: n % 2, lambda n: n < 140),
    "floor": (lambda n: n < 4, lambda n: n < 4, lambda n: True),
    "ceiling": (lambda n: n > 3, lambda n: n > 3, lambda n: True),
    "guessing": (lambda n: n % 4 == 0, lambda n: n % 4 == 0, lambda n: True),
    "doubtful": (lambda n: n % 2, lambda n: n % 2 or n > 193, lambda n: n >= 36),
}


def aligned(folder, rows, params=(), **options):
    return run_notebooks(folder, dict(params), "alignment", attempts=attempts_of(rows), **options)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    rows = [
        {"model": model, "condition": condition, "problem_id": n, "correct": bool(right(n))}
        | {"status": "complete" if condition != "forced" or valid(n) else "truncated"}
        | ({"statement": CHOICE, "benchmark": "choice"} if model == "guessing" else {})
        for model, (native, forced, valid) in MODELS.items()
        for condition, right in (("native", native), ("forced", forced))
        for n in PROBLEMS
    ]
    rows += [
        {"model": "worse", "condition": condition, "problem_id": n, "correct": False}
        for condition in ("direct", "none")
        for n in range(50)
    ]
    params = {"equivalence_margin": 0.05}
    return aligned(tmp_path_factory.mktemp("graded"), rows, params)


@pytest.mark.parametrize(
    ("model", "verdict", "reason"),
    [
        ("alike", "equivalent", ""),
        ("worse", "different", ""),
        ("broken", "no verdict", "only 8% are valid: 184 of the 200 attempts of forced are `truncated`"),
        ("shaky", "no verdict", "only 70%"),
        ("floor", "no verdict", "too near the lowest score"),
        ("guessing", "no verdict", "too near the lowest score"),
        ("ceiling", "no verdict", "too near a full score"),
        ("doubtful", "no verdict", "the valid attempts alone"),
    ],
)
def test_a_verdict_is_given_only_where_its_premises_hold(graded, model, verdict, reason):
    differences = graded.table("accuracy_differences").fillna({"reason": ""})
    (row,) = differences.query("model == @model and condition == 'forced' and baseline == 'native'").itertuples()
    assert row.verdict == verdict and reason in row.reason
    (answer,) = (each for each in graded.record.answers if each["model"] == model)
    said = {"equivalent": f"b, {model} is as accurate", "different": f"b, {model} is less accurate in a scratchpad"}
    assert said.get(verdict, "we cannot tell") in answer["answer"] and row.reason in answer["caveat"]


def test_several_models_are_summed_up_first(graded):
    first = graded.record.answers[0]
    assert first["answer"].endswith(
        "more accurate in 0 of 8 comparisons, as accurate in 1, less accurate in 1, and undecided in 6"
    )
    assert graded.record.numbers["accuracy_differences b worse forced native"]["value"] == "-3.0"


def test_a_tally_with_no_verdict_in_it_counts_no_outcomes(tmp_path):
    rows = [
        {"model": model, "condition": condition, "problem_id": 1, "correct": True}
        for model in "ab"
        for condition in ("native", "forced")
    ]
    first, *_ = aligned(tmp_path, rows).answers()
    assert first["answer"].endswith("is undecided in all 2 comparisons")


def test_other_questions_leave_a_family_alone(graded):
    rows = graded.table("accuracy_differences").query("model == 'worse'").set_index(["condition", "baseline"])
    assert len(rows) == 6 and rows.problems["forced", "direct"] == 50
    row = rows.loc["forced", "native"]
    assert (row.family, row.family_size, row.p_holm) == ("worse, forced, native", 1, pytest.approx(2 / 2**6))
    assert row.p_holm_wider > 0.05
    assert "could be chance" in next(each for each in graded.record.answers if each["model"] == "worse")["caveat"]


def test_any_two_models_are_compared_where_they_share_problems(graded):
    rows = graded.table("model_differences").query("condition == 'native'").set_index(["model", "baseline_model"])
    assert len(rows) == 21 and set(rows.family_size) == {21}
    assert tuple(rows.loc["floor", "alike"][["difference", "verdict"]]) == (pytest.approx(-0.48), "different")


def test_the_later_samples_are_compared_without_the_first(tmp_path):
    rows = [
        {"condition": condition, "problem_id": n, "correct": bool(n % 2) and (condition == "native" or sample > 0)}
        for condition in ("native", "forced")
        for n in range(40)
        for sample in range(3)
    ]
    run = aligned(tmp_path, rows)
    assert run.table("accuracy_differences").difference.item() == pytest.approx(-1 / 6)
    assert run.table("accuracy_later_samples").difference.item() == 0


def trace(problem, sample, words):
    """A third is style, a third belongs to the problem, and a third to the sample."""
    parts = ("the", f"p{problem}", f"s{sample}p{problem}")
    return " ".join(f"{parts[n % 3]}w{n}" for n in range(words + problem))


def test_a_short_forced_trace_is_set_against_its_own_floor_and_the_ceiling(tmp_path):
    cells = [("m", "low", 150), ("m", "high", 300), ("m", "forced", 30), ("clone", "low", 150), ("other", "low", 150)]
    rows = [
        {"model": model, "base_model": "other" if model == "other" else "m", "condition": condition, "problem_id": n}
        | {"like": "forced" if condition == "forced" else "native", "correct": condition == "high" or n < 2}
        | {"trace": trace(n, f"{model}{condition}{sample}", words)}
        for model, condition, words in cells
        for n in range(6)
        for sample in range(2)
    ]
    variants = [{"name": name, "like": "native", "effort": name} for name in ("low", "high")]
    found = aligned(tmp_path, rows, {"conditions": [*variants, "forced"]})
    means = found.table("alignment").query("model == 'm'").set_index(["pair", "metric"])["mean"]
    assert (
        means["forced-other-problem", "rouge1"] < means["forced-reference", "rouge1"] < means["other-problem", "rouge1"]
    )
    assert means["forced-reference", "rouge1_precision"] == pytest.approx(2 / 3, abs=0.02)
    assert means["high-reference", "length_ratio"] > 1.9
    partners = found.table("alignment_pairs").query("model == 'm'").groupby("pair").other_model.agg(set)
    assert (partners["other-model"], partners["other-variant"]) == ({"other"}, {"clone"})
    answers = {each["question"]: each for each in found.record.answers if each["model"] == "m"}
    alike = answers["Does a scratchpad trace read like the model's usual reasoning?"]
    assert "shares more words" in alike["answer"]
    assert "of that reasoning do not clearly share more" in alike["answer"]  # only its length sets it apart
    assert f"It is {means['forced-reference', 'length_ratio']:.2f} times as long" in alike["caveat"]
    assert "Is a model as accurate under high as under low?" in answers
    assert set(found.table("overlap").query("model == 'm'").pair) == {"forced-reference", "reference-reference"}
    assert "no pair of two" not in found.caption("overlap")
    assert not found.record.warnings


def test_problems_weigh_alike_and_the_length_ratio_is_their_median(tmp_path):
    """Problem 0 has twelve forced traces, all copies of its reference. The others share no word with theirs."""
    lengths = [2, 3, 4, 5, 6, 100]
    rows = [{"condition": "native", "problem_id": n, "trace": "aaa "} for n in range(7)]
    rows += [{"condition": "forced", "problem_id": 0, "trace": "aaa "}] * 12
    rows += [{"condition": "forced", "problem_id": n, "trace": "bbb " * k} for n, k in enumerate(lengths, 1)]
    found = aligned(tmp_path, rows)
    assert len(found.table("alignment_pairs").query("pair == 'forced-reference' and problem_id == '0'")) == 10
    table = found.table("overlap").set_index("metric")
    assert table["mean"]["rouge1"] == pytest.approx(1 / 7)
    assert table.loc["length_ratio", ["mean", "low", "high"]].tolist() == [4, 1, 100]
    assert "no pair of two references for m" in found.caption("overlap")


@pytest.mark.parametrize(
    "rows",
    [
        [{"condition": "none", "problem_id": 1}],
        [{"condition": each, "problem_id": 1, "trace": "先求总数", "correct": True} for each in ("native", "forced")],
        [{"condition": "native", "problem_id": n // 2, "trace": "a secret", "private": True} for n in range(4)],
    ],
    ids=["nothing", "one problem in Chinese", "private"],
)
def test_a_thin_study_claims_nothing(tmp_path, rows):
    saved = aligned(tmp_path, rows)
    record = saved.record
    assert record.omitted and all("cannot tell" in each["answer"] for each in record.answers)
    assert "secret" not in saved.printed


def words(problem, writer, count):
    """Every other word belongs to the problem, and the rest to the writer. All have one width."""
    return "".join(f"{writer if n % 2 else 'all'}{problem}w{n:03} " for n in range(count))


def three_writers(problems=6):
    """The thinking is ten times as long as the notes and the reply, but opens as like the notes as the reply does."""
    writers = {"native": ("nat", 10), "forced": ("for", 1), "none": ("non", 1)}
    return [
        {"condition": condition, "problem_id": n, "trace": words(n, writer, times * (20 + 2 * n))}
        | {"trace_kind": "reply" if condition == "none" else "raw"}
        for condition, (writer, times) in writers.items()
        for n in range(problems)
    ]


def test_a_gap_that_length_alone_makes_is_gone_at_matched_length(tmp_path):
    saved = aligned(tmp_path, three_writers())
    gaps = saved.table("alignment_matched").query("against == 'forced-plain'").set_index("length")
    assert gaps.gap["raw"] == pytest.approx(1 / 11 - 1 / 2) and gaps.high["raw"] < 0
    assert gaps.gap["matched"] == 0 and gaps.overlap["matched"] == 0.5

    (answer,) = saved.answers(question="or like its plain reply")
    assert answer["answer"].startswith("We cannot tell")
    assert "At matched length, the overlap (ROUGE-1) is 0.50, against 0.50" in answer["evidence"]
    assert answer["evidence"].endswith("Raw, it is 0.091 against 0.50.")


def test_without_a_scratchpad_a_models_second_try_is_compared_with_another_models(tmp_path):
    rows = [
        {"model": model, "condition": "native", "problem_id": n // 2, "trace": words(n // 2, model, 20)}
        for model in ("one", "two")
        for n in range(12)
    ]
    (answer,) = aligned(tmp_path, rows).answers(question="its own second try", model="one")
    assert answer["answer"] == "Yes" and "is 1.00, against 0.50 with another model" in answer["evidence"]


def test_a_mean_and_a_gap_link_to_both_traces_of_just_their_pairs(tmp_path):
    rows = three_writers()[:-1]  # problem 5 has no plain reply
    saved = aligned(tmp_path, rows)
    attempts = attempts_of(rows)

    def linked(name, which):
        packed = saved.record.layouts[name]["replies"]
        (place,) = saved.table(name).query(which).index
        return set(values_by_reply(unpack(packed[place])))

    thinking_and_notes = set(attempts.query("condition != 'none'").reply_id)
    for name in ("alignment", "overlap"):
        assert linked(name, "pair == 'forced-reference' and metric == 'rouge1'") == thinking_and_notes

    on_shared_problems = set(attempts.query("problem_id != '5'").reply_id)
    for length in ("raw", "matched"):
        assert linked("alignment_matched", f"against == 'forced-plain' and length == '{length}'") == on_shared_problems
    (answer,) = saved.answers(question="or like its plain reply")
    assert set(values_by_reply(unpack(answer["where"]["replies"]))) == on_shared_problems


def test_an_own_measure_reaches_the_csv_the_report_the_latex_and_a_figure(tmp_path):
    hook = 'OWN_MEASURES["more_words"] = lambda first, second: len(first.split()) - len(second.split())'
    saved = aligned(tmp_path, three_writers(), after={"own-measures": hook}, figures=True)

    pairs = saved.table("alignment_pairs").query("pair == 'forced-reference'")
    assert pairs.more_words.tolist() == [-9 * (20 + 2 * n) for n in range(6)]
    for name in ("alignment", "alignment_by_benchmark", "own_pair_measures"):
        assert saved.table(name).query("pair == 'forced-reference' and metric == 'more_words'")["mean"].item() == -225
    assert (
        saved.table("alignment_gaps").query("against == 'forced-plain' and metric == 'more_words'").gap.item() == -225
    )
    assert "more words" in (saved.out / "figures" / "own_pair_measures.svg").read_text()

    report = report_of(saved)
    latex = (saved.out / "tables" / "own_pair_measures.tex").read_text()
    assert "more words" in latex and "225" in latex
    assert ">more words<" in report and "225 [" in report
    assert "swOwnPairMeasuresMNativeForcedReferenceMoreWords}" in (saved.out / "numbers.tex").read_text()


@pytest.mark.parametrize(
    ("hook", "said"),
    [
        ('OWN_MEASURES["rouge1"] = lambda first, second: 1', "Rename your measure"),
        ('OWN_MEASURES["opening"] = lambda first, second: first[:3]', "must return a number or None"),
    ],
)
def test_an_own_measure_that_cannot_serve_is_refused(tmp_path, hook, said):
    with pytest.raises(StudyError, match=said):
        aligned(tmp_path, three_writers(2), after={"own-measures": hook})


def test_pairs_are_split_by_a_column_of_their_first_trace(tmp_path):
    rows = [row | {"tone": f"{row['condition']} {row['problem_id'] % 2}"} for row in three_writers()]
    split = aligned(tmp_path, rows, {"split_by": ["tone"]}).table("alignment_split")
    assert split.query("pair == 'forced-plain'").set_index("tone").n.to_dict() == {"forced 0": 3, "forced 1": 3}
