"""What a spreadsheet adds to a table is never taken for a range, by --ranges or by --extents."""
from pathlib import Path

import pytest

from support import ROOT, readscope

SAMPLE = ROOT / "tests/data/trace-format-1"
CLEAN = "name,offset,length\na,0,100\nb,500,200\n"
PAIRS = "offset,length\n0,100\n500,200\n"
COMMANDS = {
    "ranges": ["simulate", "--size", "1M", "--cache", "none", "--format", "json", "--ranges"],
    "extents": ["report", SAMPLE, "--include", "sample.bin", "--format", "json", "--extents"],
}


@pytest.fixture(params=COMMANDS)
def read(request):
    def read_table(text, status=0):
        Path("t.csv").write_text(text)
        return readscope(*COMMANDS[request.param], "t.csv", status=status)
    return read_table


def requests(text):
    Path("t.csv").write_text(text)
    done = readscope("simulate", "--ranges", "t.csv", "--size", "1M", "--cache", "none",
                     "--requests")
    return done.stdout.split()[1:]


def test_totals_and_notes_give_the_clean_result(read):
    clean = read(CLEAN).stdout
    below = ["TOTAL,500,300", "total:,500,300", "Grand Total,500,300", "Sum,,300", "Summe,500,300",
             "ИТОГО,500,300", "合计,500,300", "Total général,500,300", "Total (2 reads),-,300",
             "Average,250,150", "Count,2,2", "Max,500,200", ",,300", "Total,,999",
             "Total,500,300\nAverage,250,150\nMin,0,100\nMedian,,150", "\nSource: the log of 3 May",
             "Total,500,300\nChecked by Ann,,"]
    tables = [CLEAN + row + "\n" for row in below] + [
        PAIRS + "Total,300\n",
        "0;100\n500;200\nGesamt;300\n",
        "offset,length,note\n0,100,\n500,200,\n500,300,Total\n",
        "name offset length\na 0 100\nb 500 200\nGrand total 500 300\n",
        "name,offset,length\na,0,100\nSubtotal,0,100\nb,500,200\nSubtotal,500,200\nTotal,500,300\n",
        "name,offset,length\na,0,100\na Total,0,100\nb,500,200\nb Total,500,200\n",
        "name,offset,length\nTotal,,300\na,0,100\nb,500,200\n",
    ]
    for table in tables:
        done = read(table)
        assert done.stdout == clean and "skipped as a total" in done.stderr, table


def test_doubt_is_refused_with_its_line(read):
    for table, message in [
        (CLEAN + "Total,700,900\n", "t.csv:4: is named like a total"),
        (CLEAN + "Total,0,300\nc,8,8\n", "t.csv:4: has the name and the length of a total"),
        (CLEAN + ",500,300\n", "t.csv:4: holds the sums"),
        (CLEAN + "Jumlah,500,300\n", "t.csv:4: holds the sums"),
        (PAIRS + "500,300\n", "t.csv:4: holds the sums"),
        (PAIRS + "500,300\n900,10\n950,10\n1850,20\n", "t.csv:7: holds the sums"),
        (CLEAN + "Total,500,300\nMedian,7,7\n", "t.csv:5: is named like a total"),
        ("name,offset,length\nTotal,500,300\na,0,100\nb,500,200\n", "t.csv:2: looks like"),
        ("phase,offset,length\nopen,0,8\nsum,0,8\nsum,8,9\n", "t.csv:3: may be a total"),
        (CLEAN + "\nA note\nc,8,8\n", "t.csv:5: the offset"),
        (CLEAN + "sum,-5,8\n", "t.csv:4: the offset '-5' is negative"),
    ]:
        assert message in read(table, status=2).stderr, table


@pytest.mark.parametrize("rows", [
    "total,900,10 c,8,8", "total_rain,900,10", "/stats/sum,900,10", "mean,900,10", "count,900,2",
    "total,900,10 total,910,10", "c,500,300 d,8,8", "b,500,300", "mean,0,100"])
def test_a_read_named_or_sized_like_a_total_is_kept(rows):
    assert requests(CLEAN + rows.replace(" ", "\n")) == \
        ["0,100", "500,200"] + [row.split(",", 1)[1] for row in rows.split()]


@pytest.mark.parametrize("row", ["Total,0x1f4,300", ",0x1f4,300"])
def test_a_hexadecimal_offset_settles_doubt(row):
    assert requests(CLEAN + row) == ["0,100", "500,200", "500,300"]


def test_stray_quotes_swallow_no_row():
    assert requests('name,offset,length\n"Big" read,"0",8\n5" disk,8,9\n"c",20,4\n') == \
        ["0,8", "8,9", "20,4"]


def test_a_list_of_extents_may_mix_separators():
    def split(text):
        Path("t").write_text(text)
        return readscope(*COMMANDS["extents"], "t").stdout
    assert split('# from h5dump\n500, 100 # a\n\t30000;2500\n"7 8"\n') == \
        split("500 100\n30000 2500\n7 8\n") != split("")
