"""Phases that a process starts for all its descendants."""
import sys

import pytest

from support import conda, record, report, rows

ENGINES = pytest.mark.parametrize("engine", ["preload", "ptrace"])
PRELUDE = """
import mmap, multiprocessing, os, subprocess
def tree(name): os.access('/dev/null/readscope-tree/' + name, os.F_OK)
def phase(name): os.access('/dev/null/readscope/' + name, os.F_OK)
fd = os.open('data.bin', os.O_RDONLY)
def read(_=0): return len(os.pread(fd, 8, 0))
"""


def run_script(body, *flags):
    with open("job.py", "w") as script:
        script.write(PRELUDE + body)
    return record(sys.executable, "job.py", flags=flags)


def counts(trace, key="reads"):
    return {name: row[key] for name, row in rows(trace, "--include", "data.bin").items()}


@ENGINES
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_persistent_workers_follow_each_epoch(data, engine, method):
    trace = run_script(f"""
if __name__ == '__main__':
    with multiprocessing.get_context('{method}').Pool(2) as pool:
        for epoch in 1, 2, 3:
            tree(f'epoch {{epoch}}')
            pool.map(read, range(100 * epoch))""", "--engine", engine)
    assert counts(trace) == {"epoch 1": 100, "epoch 2": 200, "epoch 3": 300}


@ENGINES
def test_it_goes_down_only_and_a_later_marker_wins(data, engine):
    trace = run_script("""
def child(orders):
    while (order := orders.recv()):
        exec(order)
        orders.send(1)
def start():
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=child, args=[theirs]).start()
    return lambda order: (ours.send(order), order and ours.recv())
first, second = start(), start()
tree('all')
first('read()')
first('phase("own"); read(); read()')
phase('parent alone')
second('read(); subprocess.run(["head", "-c1", "data.bin"])')
second('tree("below"); read(); subprocess.run(["head", "-c1", "data.bin"])')
first('read()')
read()
tree('again')
first('read()'); second('read()')
first(''); second('')""", "--engine", engine)
    assert counts(trace) == {"all": 3, "own": 3, "parent alone": 1, "below": 2, "again": 2}


LOADING_WORKER = """
mapping = mmap.mmap(fd, 0, prot=mmap.PROT_READ)
def load(_): return sum(mapping[i] for i in range(3))
with multiprocessing.Pool(1) as pool:
    for epoch in range(40):
        tree(str(epoch))
        pool.apply(load, [0])"""


@ENGINES
def test_a_run_of_loads_does_not_reach_into_the_next_phase(data, engine):
    trace = run_script(LOADING_WORKER, "--engine", engine)
    assert counts(trace, "loads") == {str(epoch): 3 for epoch in range(40)}


def test_page_mode_admits_that_it_cannot_follow(data):
    result = report(run_script(LOADING_WORKER, "--loads", "page"))
    assert not result["complete"] and "ancestor" in result["warnings"][0]


@pytest.mark.slow
def test_three_epochs_of_a_pytorch_loader(data):
    with open("job.py", "w") as script:
        script.write(PRELUDE + """
import torch.utils.data
class Samples(torch.utils.data.Dataset):
    def __len__(self): return 400
    def __getitem__(self, index): return len(os.pread(fd, 64, 64 * index))
loader = torch.utils.data.DataLoader(Samples(), 16, num_workers=2, persistent_workers=True)
for epoch in range(3):
    tree(f'epoch {epoch}')
    list(loader)""")
    trace = record(conda("slow-torch") / "bin/python", "job.py", flags=["--stacks"])
    assert counts(trace) == {f"epoch {epoch}": 400 for epoch in range(3)}
    assert rows(trace, "--by", "caller")["Samples.__getitem__ (job.py:11)"]["reads"] == 1200
