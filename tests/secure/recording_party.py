"""`synthgate secure party`, also saving all that it receives and opens to its folder."""

import asyncio
import atexit
import pickle
import sys
from collections import defaultdict
from pathlib import Path

from synthgate.cli.secure import app
from synthgate.secure import library, party
from synthgate.secure.link import Link

received = defaultdict(list)
openings = {}
receive = Link.receive


async def recording_receive(link):
    message = await receive(link)
    received[link.peer].append(message)
    return message


def recording_runtime(index):
    runtime = library.new_runtime(index)
    output = runtime.output

    def recording_output(value, threshold=None):
        caller = sys._getframe(1)
        step = caller.f_code.co_name
        record = {"step": step, "threshold": threshold}
        if step != "np_random_bits":
            # MPyC calls the secret `a`. The zero test serves the comparison that called it.
            frame = asyncio.current_task().f_back if step == "_is_zero_public" else caller
            record["share"] = library.FIELD.to_bytes(frame.f_locals["a"].value.flat)
            record["bits"] = frame.f_locals.get("f") or frame.f_locals["l"]
        openings[tuple(runtime._program_counter)] = record
        opened = output(value, threshold=threshold)
        opened.add_done_callback(lambda done: record.update(opened=integers(done.result())))
        return opened

    runtime.output = recording_output
    return runtime


def integers(array):
    return list(getattr(array, "value", array).flat)


def refuse_pickle(data):
    raise AssertionError("a party unpickled a message")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    Link.receive, party.new_runtime, pickle.loads = (
        recording_receive,
        recording_runtime,
        refuse_pickle,
    )
    atexit.register(lambda: (folder / "view").write_bytes(pickle.dumps((received, openings))))
    app(["party", str(folder)])
