"""A trace from AArch64 with pages of 16 KiB opens anywhere."""
import shutil
from pathlib import Path

import pytest

from support import ROOT, events, report

SAMPLE = ROOT / "tests/data/trace-aarch64-16k"
HEADER_SIZE, PAGE = 512, 16 << 10


def test_the_sample_opens_whole():
    assert report(SAMPLE)["complete"]
    assert [(event["kind"], event["offset"], event["length"])
            for event in events(SAMPLE, "/tmp/d")] == [("load", 5 * PAGE + 24, 8)]


@pytest.mark.parametrize("later_segment", [False, True])
def test_a_blank_first_segment_is_damage_only_before_another(later_segment):
    shutil.copytree(SAMPLE, "t")
    file = max(Path("t").glob("*.events"))
    blank = bytearray(file.read_bytes()[:HEADER_SIZE].ljust(PAGE, b"\0"))
    if later_segment:
        blank[8192:8208] = b"CHNK" + b"".join(n.to_bytes(4, "little") for n in (8192, 16, 0))
    file.write_bytes(blank)
    assert any("damaged" in text for text in report("t")["warnings"]) == later_segment
