from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure

from scratchwork.measures import build_tree
from scratchwork.publish.trace_views import draw_tree, trace_html


def test_model_text_stays_text():
    units = ["<script>alert(1)</script>", 'a < b & "c"', "$x$"]
    page = ElementTree.fromstring(trace_html(units, ["Read", "Read", '"><i>']))
    assert {element.tag for element in page.iter()} == {"div", "span", "b"}
    assert "".join(page.itertext()) == f'READ {units[0]} {units[1]} "><I> $x$'


def test_each_episode_has_its_colour():
    spans = ElementTree.fromstring(trace_html(["a", "b", "c"], ["Read", "Verify", "Read"])).findall("span")
    first, second, third = (span.get("style") for span in spans)
    assert first == third != second


def test_an_empty_trace_says_so():
    assert "empty trace" in trace_html([], [])


@pytest.mark.parametrize("steps", [[], [[1, 2, 3], [2, 3], [3], [4]], [[1, 5], [3], [1]] * 400, [[*range(1, 1500)]]])
def test_every_node_has_its_own_place_at_its_level(steps):
    tree, ax = build_tree(steps), Figure().subplots()
    draw_tree(tree, ax)
    places = [tuple(place) for points in ax.collections[1:] for place in points.get_offsets()]
    assert len(set(places)) == len(tree)
    assert sorted(level for _, level in places) == sorted(level for _, level in tree.nodes(data="level"))
    assert ax.yaxis_inverted()


def test_a_check_is_hollow_and_a_step_back_has_its_own_place():
    tree, ax = build_tree([[1, 2]]), Figure().subplots()
    tree.add_nodes_from([(3, {"level": 1, "thought": 1}), (4, {"level": 2, "thought": 2, "check": True})])
    tree.add_edges_from([(2, 3), (1, 4)])
    draw_tree(tree, ax, "black")
    assert len(set(map(tuple, ax.collections[1].get_offsets()))) == 4
    assert ax.collections[1].get_facecolors()[:, 0].tolist() == [0, 0, 0, 1]


def test_a_shared_axis_holds_the_deepest_tree():
    deep, shallow = Figure().subplots(1, 2, sharey=True)
    draw_tree(build_tree([[1, 9]]), deep)
    draw_tree(build_tree([[1]]), shallow)
    bottom, top = shallow.get_ylim()
    assert top < 0 and bottom > 9
