"""A trace's requests, in the form of a server's log."""
from support import events
from web_server import Logged

SERVED = "http://readscope"


def requests_in(trace, origin=SERVED):
    """A request that failed keeps the offset that it asked for, which a log does not have."""
    return [Logged(line["method"], line["path"].removeprefix(origin), line["status"],
                   line["offset"] * (line["status"] == 206), line["length"])
            for line in events(trace) if line["kind"] == "request"]
