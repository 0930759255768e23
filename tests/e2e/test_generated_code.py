"""Translations of code that a program writes while it runs, beside --loads step."""
from pathlib import Path

import pytest

from support import PROGRAMS, conda, readscope, report, run
from test_fast_loads import assert_same_in_both_modes


@pytest.mark.parametrize("way", ["writable", "reprotected", "two-views", "own-loop", "revoked",
                                 "other-thread"])
def test_code_that_changes(data, way):
    assert_same_in_both_modes(PROGRAMS / "generated_loads", way, data, at_least=150)


def test_a_jvm(data):
    Path("Sum.java").write_text("""import java.nio.channels.FileChannel;
import java.nio.file.Path;
public class Sum {
    static long at(java.nio.ByteBuffer bytes, int place) { return bytes.getLong(place); }
    public static void main(String[] words) throws Exception {
        var file = FileChannel.open(Path.of(words[0]));
        var bytes = file.map(FileChannel.MapMode.READ_ONLY, 0, 1 << 20);
        long sum = 0;
        for (int i = 0; i < Integer.parseInt(words[1]); i++)
            sum = sum * 31 + at(bytes, i % 999 * 8);
        System.out.println(sum);
    }
}""")
    run("javac", "Sum.java")
    assert_same_in_both_modes("java", "-Xbatch", "Sum", data, 30000, at_least=30000)
    # Stepped, this many would take minutes.
    many = ["java", "Sum", data, 20_000_000]
    assert readscope("record", "-o", "many", "--", *many).stdout == run(*many).stdout
    assert report("many", "--include", data)["total"]["loads"] == 20_000_000


@pytest.mark.slow
def test_numba(data):
    assert_same_in_both_modes(conda("slow-torch") / "bin/python", "-c", """
import numba, numpy
@numba.njit
def total(values):
    result = 0
    for value in values: result += value
    return result
print(total(numpy.memmap('data.bin', 'i8', 'r', shape=100000)))""", at_least=10000)


@pytest.mark.slow
def test_onednn(data):
    assert_same_in_both_modes(conda("slow-torch") / "bin/python", "-c", """
import torch
torch.set_num_threads(1)
weights = torch.from_file('data.bin', size=256 * 256, dtype=torch.float32).view(256, 256)
layer = torch.ops.mkldnn._linear_pointwise(torch.ones(8, 256), weights, None, 'none', [], '')
print(layer.view(torch.int32).sum())""", at_least=4000)
