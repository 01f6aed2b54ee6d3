"""Time two-call attempts against a loopback server that takes a fixed time a call.

python perf/collection_speed.py [--attempts 1000] [--concurrency 64] [--latency 0.2] [--release 8bd81cb]

The peers are the bare SDK, and an earlier release from this checkout's history.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import openai
from paper_scale import CHECKOUT, check_out

from scratchwork.collect.batch import Caller
from scratchwork.collect.conversation import Task
from scratchwork.params import ModelSpec, Params

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from mock_server import MockServer, Response, call_part, is_forced, says, streamed

ROUNDS = 5
MOST_RATIO = 1.5


def with_scratchwork(url: str, attempts: int, concurrency: int) -> None:
    assert Path(sys.modules["scratchwork"].__path__[0]).parent == Path(sys.path[0])
    model = ModelSpec(name="m", model="org/model", api="vllm", base_url=url)
    tasks = [Task(model, "forced", [{"role": "user", "content": f"Problem {n}"}]) for n in range(attempts)]
    with tempfile.TemporaryDirectory() as out:
        made = Caller(Params(models=(model,), concurrency=concurrency), Path(out), Path(out)).run(tasks, "attempts")
    assert all(attempt.status == "complete" for attempt in made)


def with_bare_sdk(url: str, attempts: int, concurrency: int) -> None:
    """The same streamed calls, with nothing checked or stored."""
    client = openai.OpenAI(base_url=url, api_key="unused")
    parameters = {"type": "object", "properties": {"text": {"type": "string"}}}
    tools = [{"type": "function", "function": {"name": "scratchpad", "parameters": parameters}}]

    def solve(number: int) -> None:
        messages = [{"role": "user", "content": f"Problem {number}"}]
        for choice in ("required", "auto"):
            list(
                client.chat.completions.create(
                    model="m", messages=messages, tools=tools, tool_choice=choice, stream=True
                )
            )

    with ThreadPoolExecutor(concurrency) as pool:
        list(pool.map(solve, range(attempts)))


def reply_to(body: dict) -> Response:
    """Call the tool that the request offers, whose name differs between releases, and then answer."""
    if not is_forced(body):
        return says(r"\boxed{4}")
    tool = body["tools"][0]["function"]
    arguments = json.dumps(dict.fromkeys(tool["parameters"]["properties"], "2 + 2 = 4"))
    return streamed(call_part(arguments, tool["name"], index=0, id="call-1"), finish="tool_calls")


def over_ideal(
    client: Callable[[str, int, int], None], checkout: Path, attempts: int, concurrency: int, latency: float
) -> float:
    """Return the time from the first request to the last reply, as the server sees them, over the ideal.

    The client has a process of its own, which imports the library of `checkout`.
    """
    answered = []

    def respond(body: dict) -> Response:
        time.sleep(latency)
        answered.append(time.monotonic())
        return reply_to(body)

    with MockServer(respond) as server:
        process = get_context("spawn").Process(target=client, args=(server.url, attempts, concurrency))
        with patch.object(sys, "path", [str(checkout / "lib"), *sys.path]):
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
    parser.add_argument("--release", default="8bd81cb", help="the commit to compare with")
    options = vars(parser.parse_args())
    commit = options.pop("release")
    with tempfile.TemporaryDirectory() as scratch:
        clients = {
            "now": (with_scratchwork, CHECKOUT),
            commit: (with_scratchwork, check_out(commit, Path(scratch, "release"))),
            "bare SDK": (with_bare_sdk, CHECKOUT),
        }
        ratios: dict[str, list[float]] = {name: [] for name in clients}
        for _ in range(ROUNDS):
            for name, (client, checkout) in clients.items():
                ratios[name].append(over_ideal(client, checkout, **options))

    medians = {name: statistics.median(own) for name, own in ratios.items()}
    for name, own in ratios.items():
        print(f"{name:9} {medians[name]:.2f} times the ideal ({min(own):.2f} to {max(own):.2f} in {ROUNDS} rounds)")
    print(f"wanted: at most {MOST_RATIO}, and no slower than {commit}")
    return int(medians["now"] > min(MOST_RATIO, medians[commit]))


if __name__ == "__main__":
    sys.exit(main())
