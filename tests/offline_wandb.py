"""Reading what the W&B client wrote for an offline run."""

import json
import struct
from dataclasses import dataclass, field

from wandb.proto.wandb_internal_pb2 import Record

BLOCK, HEADER, FULL, LAST = 32768, 7, 1, 4


@dataclass
class OfflineRun:
    id: str = ""
    name: str = ""
    group: str = ""
    exit_code: int | None = None
    config: dict = field(default_factory=dict)
    summary: dict = field(default_factory=dict)
    history: list = field(default_factory=list)


def messages(data):
    """The file is a LevelDB log, after a header of its own."""
    place, pending = HEADER, b""
    while place + HEADER <= len(data):
        if BLOCK - place % BLOCK < HEADER:
            place += BLOCK - place % BLOCK
            continue
        _, length, kind = struct.unpack_from("<IHB", data, place)
        pending += data[place + HEADER : place + HEADER + length]
        place += HEADER + length
        if kind in (FULL, LAST) and place <= len(data):
            yield Record.FromString(pending)
            pending = b""


def values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def offline_runs(folder):
    runs = []
    for file in sorted(folder.glob("**/offline-run-*/*.wandb")):
        runs.append(run := OfflineRun())
        for record in messages(file.read_bytes()):
            if record.HasField("run"):
                run.id, run.name, run.group = (
                    record.run.run_id,
                    record.run.display_name,
                    record.run.run_group,
                )
                run.config |= values(record.run.config.update)
            if record.HasField("history"):
                run.history.append(values(record.history.item))
            if record.HasField("exit"):
                run.exit_code = record.exit.exit_code
            run.summary |= values(record.summary.update)
    return runs
