"""Writes CTF as LTTng's Python agent lays it out, without a session daemon."""
import struct
from pathlib import Path
from typing import Sequence

Event = tuple[int, str, str]  # Unix time in ns, logger, message

EVENTS_PER_PACKET = 2000
STREAMS = 2
PACKET_HEADER = struct.Struct("<IIQQQQQI")
METADATA = """/* CTF 1.8 */
typealias integer { size = 32; align = 8; signed = false; } := uint32_t;
typealias integer { size = 64; align = 8; signed = false; } := uint64_t;
trace {
    major = 1; minor = 8; byte_order = le;
    packet.header := struct { uint32_t magic; uint32_t stream_id; };
};
env { domain = "ust"; tracer_name = "lttng-ust"; tracer_major = 2; tracer_minor = 13;
      hostname = "robot"; };
clock { name = "monotonic"; freq = 1000000000; absolute = true; };
typealias integer { size = 64; align = 8; map = clock.monotonic.value; } := clock_t;
stream {
    id = 0;
    event.header := struct { uint32_t id; clock_t timestamp; };
    packet.context := struct {
        clock_t timestamp_begin; clock_t timestamp_end;
        uint64_t content_size; uint64_t packet_size; uint64_t events_discarded; uint32_t cpu_id;
    };
};
event {
    name = "lttng_python:event"; id = 0; stream_id = 0;
    fields := struct {
        string _asctime; string _msg; string _logger_name; string _funcName;
        uint32_t _lineno; uint32_t _int_loglevel; uint32_t _thread; string _threadName;
    };
};
"""


def packet(events: Sequence[Event], cpu: int, discarded: int) -> bytes:
    body = b"".join(struct.pack("<IQ", 0, ns)
                    + f"2024-04-05 19:34:38,174\0{message}\0{logger}\0callback\0".encode()
                    + struct.pack("<III", 100, 20, 2841634560) + b"MainThread\0"
                    for ns, logger, message in events)
    bits = (PACKET_HEADER.size + len(body)) * 8
    return PACKET_HEADER.pack(0xC1FC1FC1, 0, events[0][0], events[-1][0], bits, bits, discarded,
                              cpu) + body


def write_ctf(folder: Path, events: Sequence[Event], discarded_per_packet: int = 0) -> None:
    """`events` are in order of time, and take turns among the streams."""
    folder.mkdir(parents=True)
    (folder / "metadata").write_text(METADATA)
    for cpu in range(STREAMS):
        own = events[cpu::STREAMS]
        with open(folder / f"channel_{cpu}", "wb") as stream:
            for number, start in enumerate(range(0, len(own), EVENTS_PER_PACKET)):
                stream.write(packet(own[start:start + EVENTS_PER_PACKET], cpu,
                                    number * discarded_per_packet))
