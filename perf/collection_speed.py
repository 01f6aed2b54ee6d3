"""Time two-call attempts against a loopback server that takes a fixed time a call, beside the bare SDK.

python perf/collection_speed.py [--attempts 1000] [--concurrency 64] [--latency 0.2]
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import openai

from scratchwork.collect.batch import Caller
from scratchwork.collect.conversation import Task
from scratchwork.params import ModelSpec, Params

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from mock_server import MockServer, Response, obedient

ROUNDS = 3
MOST_RATIO = 1.5


def with_scratchwork(url: str, attempts: int, concurrency: int) -> None:
    model = ModelSpec(name="m", model="org/model", api="vllm", base_url=url)
    tasks = [Task(model, "forced", [{"role": "user", "content": f"Problem {n}"}]) for n in range(attempts)]
    with tempfile.TemporaryDirectory() as out:
        made = Caller(Params(models=(model,), concurrency=concurrency), Path(out), Path(out)).run(tasks, "attempts")
    assert all(attempt.status == "complete" for attempt in made)


def with_bare_sdk(url: str, attempts: int, concurrency: int) -> None:
    """The same streamed calls, with nothing checked or stored."""
    client = openai.OpenAI(base_url=url, api_key="unused")

    def solve(number: int) -> None:
        messages = [{"role": "user", "content": f"Problem {number}"}]
        for choice in ("required", "auto"):
            list(client.chat.completions.create(model="m", messages=messages, tool_choice=choice, stream=True))

    with ThreadPoolExecutor(concurrency) as pool:
        list(pool.map(solve, range(attempts)))


def over_ideal(client: Callable[[str, int, int], None], attempts: int, concurrency: int, latency: float) -> float:
    """From the first request to the last reply, as the server sees them. The client has a process of its own."""
    answered = []

    def respond(body: dict) -> Response:
        time.sleep(latency)
        answered.append(time.monotonic())
        return obedient(body)

    with MockServer(respond) as server:
        process = get_context("spawn").Process(target=client, args=(server.url, attempts, concurrency))
        process.start()
        process.join()
    if process.exitcode or len(answered) != 2 * attempts:
        sys.exit(f"{client.__name__} made {len(answered)} calls and ended with {process.exitcode}.")
    return (max(answered) - server.times[0]) / (2 * attempts * latency / concurrency)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--attempts", type=int, default=1000)
    parser.add_argument("--concurrency", type=int, default=64)
    parser.add_argument("--latency", type=float, default=0.2, help="seconds a call")
    options = vars(parser.parse_args())
    rounds = [[over_ideal(client, **options) for client in (with_scratchwork, with_bare_sdk)] for _ in range(ROUNDS)]
    ours, bare = map(statistics.median, zip(*rounds, strict=True))
    print(f"times the ideal, median of {ROUNDS}: scratchwork {ours:.2f} (wanted: {MOST_RATIO}), bare SDK {bare:.2f}")
    return 0 if ours <= MOST_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
