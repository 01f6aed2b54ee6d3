"""Graders: math, choice, judge and code."""
# ruff: noqa: F401

from scratchwork.grading.answers import grade_choice, grade_math, same_answer
from scratchwork.grading.extraction import extract_answer
from scratchwork.grading.grade import AnswerRule, Grade, Verdict
from scratchwork.grading.replies import grade_replies
from scratchwork.grading.sandbox import check_sandbox
