"""Starts `detoxlab serve` on this machine, and has many clients type at once (on Linux).

Each list is compared with what a lone client got. The server is stopped by SIGTERM under that load.
"""

import argparse
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from urllib.parse import urlencode

import numpy as np

from benchmarks.processes import DETOXLAB
from benchmarks.typed import add_inputs, keystrokes
from detoxlab.serving.app import MAX_CHARACTERS, MAX_SESSION


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.clients", description=__doc__)
    add_inputs(parser)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    options, for_server = parser.parse_known_args()
    paths = [
        "/suggest?"
        + urlencode({"q": r.prefix, "session": r.session[-MAX_SESSION:], "scores": 1}, doseq=True)
        for r in keystrokes(options)
        if max(map(len, [r.prefix, *r.session])) <= MAX_CHARACTERS
    ]
    command = [sys.executable, "-c", DETOXLAB, "serve", options.export, "--port=0", *for_server]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            port = int(server.stderr.readline().rpartition(":")[2].strip("/\n"))
            _load(server, port, paths, options.clients, options.seconds)
        finally:
            server.kill()


def _load(
    server: subprocess.Popen[str], port: int, paths: list[str], clients: int, seconds: float
) -> None:
    def ask(connection: HTTPConnection, path: str) -> tuple[int, bytes]:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read()

    def megabytes(key: str) -> int:
        status = Path(f"/proc/{server.pid}/status").read_text()
        return round(int(re.findall(rf"{key}:\s*(\d+)", status)[0]) * 1024 / 1e6)

    alone = HTTPConnection("127.0.0.1", port)
    expected = [(200, ask(alone, path)[1]) for path in paths]
    waits: list[float] = []
    stopping = False

    def client(number: int) -> Counter[str]:
        connection, outcomes = HTTPConnection("127.0.0.1", port), Counter[str]()
        for turn in count(number * len(paths) // clients):
            start, place = time.perf_counter(), turn % len(paths)
            try:
                outcome = "same" if ask(connection, paths[place]) == expected[place] else "wrong"
            except ConnectionError:
                outcomes["closed after SIGTERM" if stopping else "failed"] += 1
                break
            waits.append(time.perf_counter() - start)
            outcomes[f"{outcome} after SIGTERM" if stopping else outcome] += 1
        return outcomes

    with ThreadPoolExecutor(clients) as pool:
        running, memory = pool.map(client, range(clients)), []
        try:
            for _ in range(6):
                time.sleep(seconds / 6)
                memory.append(megabytes("VmRSS"))
            peak = megabytes("VmHWM")
        finally:
            stopping = True
            server.terminate()
        outcomes = sum(running, Counter[str]())
    median, slow = 1000 * np.percentile(waits, [50, 99])
    print(f"Answers: {dict(outcomes)}. Exit status: {server.wait()}.")
    print(f"{len(waits) / seconds:.0f} a second; median {median:.0f} ms, 99th {slow:.0f} ms.")
    print(f"MB of memory at each sixth: {memory}; peak {peak}.")


if __name__ == "__main__":
    main()
