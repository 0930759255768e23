"""Makes Spyre files, ib_trace lines and kernel traces."""
import json
import struct

HOST, RUNTIME, DEVICE = 0x01, 0x10, 0x20
PWR, TEMPR, RDMEM, AVGMEM, PEAKMEM = 0x10, 0x11, 0x12, 0x81, 0x82
MS = 1_000_000


def spyre_section(section, metrics, order="<", sequence=1, padding=0):
    """`metrics` maps ids to lists of words."""
    table = b"".join(struct.pack(order + "II", key, len(words)) for key, words in metrics.items())
    words = b"".join(struct.pack(f"{order}{len(w)}Q", *w) for w in metrics.values())
    size = 32 + len(table) + len(words)
    header = struct.pack(order + "IIIIQII", section, size, sequence, len(metrics), 1, 100, 0)
    return header + table + words + bytes(padding)


def spyre_file(*sections, order="<", version=(1, 0, 0, 1), **options):
    """Each section is (id, metrics)."""
    bodies = [spyre_section(*section, order, **options) for section in sections]
    table = b"".join(struct.pack(order + "II", section[0], len(body))
                     for section, body in zip(sections, bodies))
    size = 32 + len(table) + sum(map(len, bodies))
    header = struct.pack(order + "4sI4BIQQ", b"AiuM", size, *version, len(sections), 1, 0)
    return header + table + b"".join(bodies)


def spyre_types(*metrics):
    """Each metric is (name, id, type, summarizer), in the section "extra", 0x77."""
    def entries(*names):
        return [{"name": name, "id": hex(number), "long_name": name}
                for number, name in enumerate(("invalid", *names))]
    return json.dumps({
        "version": "1.0.1.0",
        "section_type": entries() + [{"name": "extra", "id": "0x77", "long_name": "Extra"}],
        "value_type": entries("int", "KiB", "MiB", "GiB", "fdec1", "float", "fdec9"),
        "summarizer_type": entries("first", "last", "sum", "avg", "max"),
        "metric_type": [{"name": name, "id": hex(number), "long_name": name, "section": "extra",
                         "type": kind, "summarizer": summarizer}
                        for name, number, kind, summarizer in metrics]})


def ros_line(ns, message, logger="ib_trace.policy"):
    return f"[node-3] [INFO] [{ns // 10**9}.{ns % 10**9:09d}] [{logger}]: {message}\n"


def structured_line(ns, event, provenance=None, **fields):
    message = {"schema_version": 1, "event": event, "timestamp_ns": ns, "fields": fields,
               **({"provenance": provenance} if provenance else {})}
    return ros_line(ns, "IBTRACE1 " + json.dumps(message))


def span_lines(name, start_ns, end_ns, request="a", status="ok", duration_ns=None, **more):
    fields = {"request_id": request, "span_name": name, "span_id": f"{name}{start_ns}", **more}
    return (structured_line(start_ns, "span_begin", **fields)
            + structured_line(end_ns, "span_end", status=status, duration_ns=duration_ns, **fields))


def rocprof_event(name, lane, pid, start_ns, ns, **more):
    return {"ph": "X", "name": name, "pid": lane, "tid": 1, "ts": str(start_ns // 1000),
            "dur": str(ns // 1000),
            "args": {"BeginNs": str(start_ns), "EndNs": str(start_ns + ns), "pid": str(pid),
                     **more}}


def rocprof_launch(kernel, pid, start_ns, gpu_ns=50_000, call="hipLaunchKernel"):
    """A call of 2 µs, and its execution."""
    after = "f(0x7f)" if "Module" in call else "function_address(0x20) x(256})"
    return [rocprof_event(call, 2, pid, start_ns, 2000,
                          args=f"( kernel({kernel}) {after} stream(1))"),
            rocprof_event(kernel, 6, pid, start_ns + 5000, gpu_ns)]


def kineto_call(correlation, start_us, name="cudaLaunchKernel", pid=7, **more):
    return {"ph": "X", "cat": "cuda_runtime", "name": name, "pid": pid, "tid": pid,
            "ts": start_us, "dur": 2.5, "args": {"correlation": correlation, **more}}


def kineto_kernel(correlation, start_us, name, gpu_us=50):
    return {"ph": "X", "cat": "kernel", "name": name, "pid": 0, "tid": 7, "ts": start_us,
            "dur": gpu_us, "args": {"correlation": correlation}}


def chrome_trace(events, **more):
    return json.dumps({"traceEvents": [{}, *events], **more})
