import time

import pytest

from mock_server import USAGE, says
from scratchwork.records import StudyError

DOLLAR_A_CALL = {"prices": {"input": 0, "output": 1e6 / 20}, "max_tokens": 21}


def slowly(**options):
    def respond(_):
        time.sleep(0.03)
        return says("4", **options)

    return respond


@pytest.mark.parametrize(
    ("reply", "settings"), [({}, DOLLAR_A_CALL), ({"usage": USAGE | {"cost": 1}}, {})], ids=["prices", "usage.cost"]
)
def test_the_cap_counts_calls_in_flight_and_earlier_runs(server, collect, reply, settings):
    server.respond = slowly(**reply)
    for _ in range(2):
        with pytest.raises(StudyError, match="Stopped at max_cost_usd"):
            collect("none", samples=40, concurrency=32, max_cost_usd=5.5, **settings)
        assert len(server.bodies) == 5
    made = collect("none", samples=40, concurrency=32, max_cost_usd=100, **settings)
    assert (len(server.bodies), sum(attempt.cost_usd for attempt in made)) == (40, 40)


@pytest.mark.parametrize(("api", "sent"), [("openai", 0), ("deepseek", 0), ("vllm", 1)])
def test_a_cap_with_no_price_is_an_error(server, collect, api, sent):
    with pytest.raises(StudyError, match="cannot be enforced"):
        collect("none", samples=9, api=api, max_cost_usd=1)
    assert len(server.bodies) == sent


def test_an_unknown_cost_is_not_zero(collect):
    assert collect("none").cost_usd is None
