"""Frames in Parquet, and the pieces of a text: the same values, with no second copy in memory."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scratchwork import frames
from scratchwork.frames import read_frame, write_frame
from scratchwork.text_pieces import Pieces, as_pieces


@pytest.fixture
def two_rows_at_once(monkeypatch):
    monkeypatch.setattr(frames, "ROWS_AT_ONCE", 2)


def test_a_frame_written_in_parts_reads_as_one_written_whole(tmp_path, two_rows_at_once):
    frame = pd.DataFrame(
        {
            "late": pd.Series([None, None, None, "x", "y"], dtype=object),
            "lists": [[], [], None, ["a"], ["b", "c"]],
            "mixed": pd.Series([1, 2, 3, 4.5, None], dtype=object),
            "kind": pd.Categorical(list("bbaab"), ["b", "a"], ordered=True),
            "count": pd.array([1, None, 3, 4, 5], dtype="Int64"),
            "correct": pd.array([None, None, True, False, True], dtype="boolean"),
        }
    ).set_axis(list("vwxyz"))
    frame.to_parquet(tmp_path / "whole", index=False)
    write_frame(frame, tmp_path / "parts")
    pd.testing.assert_frame_equal(read_frame(tmp_path / "parts"), pd.read_parquet(tmp_path / "whole"))


def test_frames_made_from_a_loaded_one_share_its_traces(tmp_path, two_rows_at_once):
    frame = pd.DataFrame({"n": [1, 2, 3], "trace": ["a ≤ b " * 9, None, ""], "reply": ["x", "y", "z"]})
    write_frame(frame, tmp_path / "frame")
    loaded = read_frame(tmp_path / "frame")
    pd.testing.assert_frame_equal(loaded, frame, check_dtype=False)
    assert loaded.trace.dtype.name == "str"
    made = loaded[loaded.n != 2].merge(pd.DataFrame({"n": [3, 1]}))
    assert made.trace[0] is loaded.trace[0]


@pytest.mark.parametrize("columns", [{}, {"trace": []}, {"trace": ["So."]}, {"trace": [3], "n": [1]}, {7: [1]}])
def test_odd_frames_keep_their_shape(tmp_path, columns):
    write_frame(pd.DataFrame(columns), tmp_path / "frame")
    loaded = read_frame(tmp_path / "frame")
    assert loaded.to_numpy().tolist() == pd.DataFrame(columns).to_numpy().tolist()


def test_named_columns_are_left_unread(tmp_path):
    write_frame(pd.DataFrame({"trace": ["So."], "n": [1], "reply": ["7"], "m": [2]}), tmp_path / "frame")
    assert list(read_frame(tmp_path / "frame", without=["trace", "m"])) == ["n", "reply"]


def test_a_frame_that_cannot_be_written_leaves_the_old_file(tmp_path, two_rows_at_once):
    write_frame(pd.DataFrame({"value": [1]}), tmp_path / "frame")
    with pytest.raises((ValueError, TypeError)):
        write_frame(pd.DataFrame({"value": [1, 2, 3, object()]}), tmp_path / "frame")
    assert [path.name for path in tmp_path.iterdir()] == ["frame"]
    assert read_frame(tmp_path / "frame").value.tolist() == [1]


def test_pieces_are_saved_as_lists(tmp_path, two_rows_at_once):
    texts = ["", "", "a b", "c d"]
    units = pd.Series([as_pieces(text, text.split()) for text in texts], dtype=object)
    write_frame(pd.DataFrame({"units": units}), tmp_path / "frame")
    assert read_frame(tmp_path / "frame").units.map(list).tolist() == [[], [], ["a", "b"], ["c", "d"]]


@given(st.text("ab ≤\n", max_size=30), st.slices(6))
def test_pieces_read_like_their_list(text, part):
    words = text.split()
    pieces = as_pieces(text, words)
    assert isinstance(pieces, Pieces)
    assert pieces == words and list(pieces) == words and pieces[part] == words[part]
    assert [pieces[place] for place in np.arange(-len(words), len(words))] == words + words
    assert pieces != [*words, "more"]


def test_pieces_that_a_splitter_has_reworded_are_kept_as_they_are():
    assert as_pieces("One. Two.", ["One.", "two"]) == ["One.", "two"]
