"""An input that was edited into something doubtful is never misread in silence."""
import json
from pathlib import Path

from streams_support import chrome_trace, kineto_call, kineto_kernel
from support import ROOT, readscope, report

SAMPLE = ROOT / "tests/data/trace-format-1"


def test_a_figure_saved_as_text_is_not_taken_for_zero():
    result = report(SAMPLE)
    result["rows"][0]["reads"] = "99"
    Path("r.json").write_text(json.dumps(result))
    assert "is text" in readscope("check", "r.json", "--max", "open.reads=9", status=2).stderr


def test_a_figure_given_twice_is_not_summed():
    readscope("check", SAMPLE, "--baseline", "b.json", "--update")
    Path("b.json").write_text(Path("b.json").read_text().replace('"reads":', '"reads":99,"reads":'))
    assert '"reads" two' in readscope("check", SAMPLE, "--baseline", "b.json", status=2).stderr


def test_phases_spelt_nearly_alike_are_pointed_out():
    done = readscope("simulate", "--size", "1M", "--ranges", "-",
                     input="phase,offset,length\nread,0,8\nRead.,9,8\n")
    assert "'Read.' is counted apart" in done.stderr


def test_empty_extents_are_pointed_out():
    warnings = readscope("report", SAMPLE, "--extents", "-", input="").stderr
    assert warnings.count("no extents") == 1 and "lists no extents" in warnings


def test_a_call_with_no_time_is_pointed_out():
    call = {**kineto_call(1, 10, name="cudaGraphLaunch"), "ts": None}
    trace = chrome_trace([call, kineto_kernel(1, 20, "add")])
    assert "cudaGraphLaunch" in readscope("kernels", "-", "all", input=trace).stderr
