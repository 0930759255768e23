"""Files that are hard to rewrite, beside those of hdf5_samples, which are hard to map."""
import ctypes

import h5py
import numpy as np
from h5py import h5d, h5p, h5s, h5t

import hdf5_samples
from hdf5_samples import TEXT, call, grid, with_properties

SAMPLES = dict(hdf5_samples.SAMPLES)
ABSENT_FILTER = 40123


def sample(fill):
    """Each is written in the oldest format, and in the newest."""
    SAMPLES[fill.__name__] = (fill, (), {})
    SAMPLES[fill.__name__ + "_latest"] = (fill, (), {"latest": True})
    return fill


def write(name, folder):
    fill, _, options = SAMPLES[name]
    path = folder / f"{name}.h5"
    with hdf5_samples.create(path, **options) as file:
        fill(file)
    return path


def ragged(rows, kind):
    values = np.empty(len(rows), h5py.vlen_dtype(kind))
    for index, row in enumerate(rows):
        values[index] = np.array(row, kind)
    return values


def coded(file, name, payloads):
    """Behind a filter that nobody has. The second chunk skips it."""
    dataset = file.create_dataset(name, (400,), "u1", chunks=(100,), compression=ABSENT_FILTER,
                                  compression_opts=(7, 8), allow_unknown_filter=True)
    for number, payload in enumerate(payloads):
        dataset.id.write_direct_chunk((100 * number,), payload, filter_mask=int(number == 1))


def addresses_in_sequences(file, name, rows):
    """h5py cannot convert references in a sequence, so they go as the addresses that they are."""
    arrays = [np.array([h5py.h5o.get_info(file[path].id).addr for path in row], "u8")
              for row in rows]
    cells = np.array([(len(array), array.ctypes.data) for array in arrays], "u8")
    kind = h5t.vlen_create(h5t.STD_REF_OBJ)
    dataset = h5d.create(file.id, name.encode(), kind, h5s.create_simple((len(rows),)))
    call("H5Dwrite", dataset, *map(ctypes.c_int64, (kind.id, 0, 0, 0)),
         ctypes.c_void_p(cells.ctypes.data))


@sample
def references(file):
    early = file.create_dataset("a_table", (3,), [("n", "i1"), ("to", h5py.ref_dtype),
                                                  ("part", h5py.regionref_dtype), ("why", TEXT)])
    x, group = file.create_dataset("x", data=grid(20, 30)), file.create_group("z/group")
    file["z/type"] = np.dtype("i2")
    regions = [x.regionref[2:9:3, 4:], x.regionref[[1, 2, 7], :],
               x.regionref[grid(20, 30) % 97 < 1]]
    for index, target in enumerate([x, group, file["z/type"]]):
        early[index] = (index, target.ref, regions[index], "é" * index)
    file.create_dataset("zipped", (50,), h5py.ref_dtype, chunks=(7,), compression="gzip")[10:30] = \
        [file.ref, early.ref] * 10
    nested = np.dtype([("inner", [("pad", "u1"), ("to", h5py.ref_dtype)]), ("last", "f4")])
    group.attrs["nested"] = np.array([((1, x.ref), 2.5), ((2, h5py.Reference()), 0)], nested)
    group.attrs["self"] = group.ref
    file["z/type"].attrs["user"] = x.ref
    file.attrs["region"] = regions[0]


@sample
def scales(file):
    group = file.create_group("ordered", track_order=True)
    for name in "zyx":
        group.create_dataset(name, data=np.arange(4.0), track_order=True).make_scale(name)
    for number in range(12, 0, -1):
        cube = group.create_dataset(f"v{number}", data=grid(4, 4, 4), chunks=(1, 4, 4),
                                    maxshape=(None, 4, 4), track_order=True)
        for axis, name in enumerate("zyx"):
            cube.dims[axis].attach_scale(group[name])
        cube.dims[0].label = "height"
        for letter in "qponmlkjih"[:number]:
            cube.attrs[letter] = letter * 3
    del group["v5"].attrs["p"]


@sample
def filters(file):
    values = np.random.default_rng(1).integers(0, 99, (40, 50))
    for name, options in dict(
            lzf=dict(compression="lzf", shuffle=True), szip=dict(compression="szip"),
            checked=dict(fletcher32=True, compression=9, shuffle=True), packed=dict(scaleoffset=0),
    ).items():
        file.create_dataset(name, data=values, chunks=(16, 16), **options)
    file.create_dataset("lossy", data=values / 7, chunks=(16, 16), scaleoffset=2)
    coded(file, "coded", [b"1" * 40, b"2" * 100, b"3" * 7])

    def early(properties):
        properties.set_alloc_time(h5d.ALLOC_TIME_EARLY)
        properties.set_chunk((16, 16))
        properties.set_deflate(1)

    def plain_edges(properties):
        properties.set_chunk((16, 16))
        properties.set_deflate(1)
        call("H5Pset_chunk_opts", properties, 2)

    with_properties(file, "early", values, early)
    with_properties(file, "plain edges", values, plain_edges)
    narrow, properties = h5t.STD_I32LE.copy(), h5p.create(h5p.DATASET_CREATE)
    narrow.set_precision(11)
    properties.set_chunk((16, 16))
    call("H5Pset_nbit", properties)
    h5d.create(file.id, b"bits", narrow, h5s.create_simple((40, 50)), properties).write(
        h5s.ALL, h5s.ALL, values)


@sample
def types(file):
    padded = np.dtype({"names": ["b", "a"], "formats": [">f8", "u1"], "offsets": [8, 1],
                       "itemsize": 24})
    for name, kind in dict(
            padded=padded, half="f2", long=np.longdouble, big=">i8", truth="?", complex="c16",
            opaque="V5", fixed="S7", array=("i2", (2, 3)), utf8=h5py.string_dtype(length=4),
            flags=h5py.enum_dtype({"sea": 9, "land": 1}, ">u2")).items():
        file.create_dataset(name, (6,), kind)[1:3] = np.ones(2, kind)
        file[name].attrs.create("like", np.ones(2, kind), dtype=np.dtype(kind))
    file["odd"] = np.array([np.nan, -0.0, np.inf, 5e-324])
    file.create_dataset("ascii", data=[b"", b"\xff\xfe", b"x"], dtype=h5py.string_dtype("ascii"))
    file.create_dataset("ragged", (3,), h5py.vlen_dtype("f4"))[:] = ragged([[1], [], [2, 3]], "f4")
    file["z_type"] = padded
    file["z_type"].attrs.create("own", np.zeros(1, padded), dtype=file["z_type"])
    file["z_again"] = file["z_type"]
    file.create_dataset("committed", (2,), file["z_type"])
    file["gone"] = np.dtype("u2")
    file["gone"].attrs["note"] = "kept without a link"
    for name in "first", "second":
        file.create_dataset(name, data=[1, 2], dtype=file["gone"])
    del file["gone"]


@sample
def little_or_nothing(file):
    file.create_dataset("sparse", (10 ** 6, 10 ** 6), "f4", chunks=(5, 5), fillvalue=-9,
                        maxshape=(None, None))[77, 10 ** 5] = 1
    part = file.create_dataset("part", (30, 30), "i2", chunks=(7, 4), fillvalue=3)
    part[:20, 9:] = 5
    shrunk = file.create_dataset("shrunk", data=grid(50), chunks=(8,), maxshape=(None,))
    shrunk.resize((19,))
    file.create_dataset("no rows", (0, 5), "f8", maxshape=(None, 5))
    file.create_dataset("no values", (0,), "f8")
    file.create_dataset("no words", (9,), TEXT, chunks=(2,))[4] = "one"
    file["null"] = h5py.Empty("i4")
    file["word"] = "scalar"
    file.attrs["null"], file.attrs["none"], file.attrs["blank"] = h5py.Empty("f4"), [], ""

    def unfilled(properties):
        properties.set_fill_time(h5d.FILL_TIME_NEVER)
        properties.set_chunk((3,))

    with_properties(file, "unfilled", grid(10), unfilled)


@sample
def names_and_attributes(file):
    for name in "wind, u", "a:b=c", "it's $HOME", "température", " ", "-x", "a\nb", "%s", "#96":
        file.create_dataset(name, data=grid(30), chunks=(4,)).attrs[name] = name
    file[b"\xff\xfe"] = 1
    file.attrs["config"] = "layer " * 15000
    file["-x"].attrs["just fits"] = np.zeros(65000, "u1")
    file.create_group("ordered", track_order=True).attrs["large"] = grid(30000)
    file.id.set_comment(b"-x", b"a comment")
    file.create_group("/".join(["deep"] * 60))


@sample
def virtual(file):
    for number in range(3):
        with h5py.File(f"{file.filename}.{number}", "w") as part:
            part.create_dataset("x", data=grid(4) + number, maxshape=(None,))
    name = file.filename.rpartition("/")[2]
    layout = h5py.VirtualLayout((5, 4), "i4")
    for row in range(4):  # the last is missing
        layout[row] = h5py.VirtualSource(f"{name}.{row}", "x", (4,))
    file.create_virtual_dataset("rows", layout, fillvalue=-1)

    series, space = h5p.create(h5p.DATASET_CREATE), h5s.create_simple((0,), (h5s.UNLIMITED,))
    space.select_hyperslab((0,), (h5s.UNLIMITED,), (4,), (4,))
    series.set_virtual(space, f"{name}.%b".encode(), b"x", h5s.create_simple((4,)))
    h5d.create(file.id, b"series", h5t.STD_I32LE, space, series)
    file["away"] = h5py.ExternalLink(f"{name}.0", "/x")


@sample
def uncommon_properties(file):
    def chunks_at(time):
        properties = h5p.create(h5p.DATASET_CREATE)
        properties.set_chunk((2,))
        properties.set_alloc_time(time)
        return properties

    file.create_dataset("early words", (5,), TEXT, dcpl=chunks_at(h5d.ALLOC_TIME_EARLY))[2] = "q"
    file.create_dataset("late", (5,), "i4", dcpl=chunks_at(h5d.ALLOC_TIME_LATE), fillvalue=3)[2] = 1
    file.create_dataset("filled words", (5,), TEXT, fillvalue="zz")[1] = "a"
    file.create_dataset("highest rank", data=np.ones((1,) * 31 + (3,)), chunks=(1,) * 32)
    file.create_dataset("pairs", (2,), [("to", h5py.ref_dtype, (2,))])[0] = (
        [file["late"].ref, file.ref],)
    unindexed = h5p.create(h5p.GROUP_CREATE)
    unindexed.set_link_creation_order(h5p.CRT_ORDER_TRACKED)
    unindexed.set_attr_creation_order(h5p.CRT_ORDER_TRACKED)
    group = h5py.Group(h5py.h5g.create(file.id, b"unindexed", gcpl=unindexed))
    for letter in "zyxwvutsrq":
        group[letter], group.attrs[letter] = 1, letter
    group["type"] = np.dtype("i4")
    for name, target in dict(loop=group, root=file["/"], a=group["z"], b=group["type"]).items():
        group[name] = target


for fill in filters, hdf5_samples.heap_users, references, scales:
    SAMPLES["shared_" + fill.__name__] = (fill, (), SAMPLES["shared_in_trees"][2])
for fill in references, scales:
    SAMPLES["narrow_" + fill.__name__] = (fill, (), {"settings": [("H5Pset_sizes", 4, 4)]})
