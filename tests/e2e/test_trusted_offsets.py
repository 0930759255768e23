"""Reads from the offset of a private open file, which the shim works out and seldom asks for."""
import pytest

from support import PROGRAMS, reads, readscope, report


def record_offsets(way, data):
    printed = readscope("record", "-o", "out", "--", PROGRAMS / "trusted_offsets", way, data).stdout
    return [int(line) for line in printed.split()], [offset for offset, _ in reads("out", data)]


@pytest.mark.parametrize("way", ["seen", "sendfile", "child", "unseen-early"])
def test_offsets_stay_exact(data, way):
    expected, recorded = record_offsets(way, data)
    assert recorded == expected and report("out")["complete"]


def test_a_seek_that_is_not_hooked_is_noticed_and_said(data):
    expected, recorded = record_offsets("unseen-late", data)
    document = report("out")
    assert 0 < sum(a != b for a, b in zip(expected, recorded)) <= 63
    assert not document["complete"] and "wrong offset" in " ".join(document["warnings"])
