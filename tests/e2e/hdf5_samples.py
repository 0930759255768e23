"""Small files that between them have every structure of the format, written by libhdf5."""
import ctypes
import itertools

import h5py
import numpy as np

SAMPLES = {}
TEXT = h5py.string_dtype()


def sample(*structures, **options):
    """Register a function that fills a file, with the structures that it is meant to have."""
    def register(fill):
        SAMPLES[fill.__name__] = (fill, structures, options)
        return fill
    return register


def call(function, handle, *arguments):
    """Reach the properties that h5py does not wrap, in the library that it has loaded."""
    status = getattr(ctypes.CDLL(h5py.h5p.__file__), function)(ctypes.c_int64(handle.id),
                                                               *arguments)
    assert status >= 0, function


def create(path, latest=False, settings=(), image=False):
    creation, access = h5py.h5p.create(h5py.h5p.FILE_CREATE), h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    for function, *values in settings:
        call(function, creation, *map(ctypes.c_uint64, values))
    oldest = h5py.h5f.LIBVER_LATEST if latest else h5py.h5f.LIBVER_EARLIEST
    access.set_libver_bounds(oldest, h5py.h5f.LIBVER_LATEST)
    if image:  # version, generate, save the resize status, no ageing
        call("H5Pset_mdc_image_config", access, (ctypes.c_int * 3)(1, 1, -1))
    return h5py.File(h5py.h5f.create(bytes(path), fcpl=creation, fapl=access))


def write(name, folder):
    fill, _, options = SAMPLES[name]
    path = folder / f"{name}.h5"
    with create(path, **options) as file:
        fill(file)
    return path


def grid(*shape):
    return np.arange(np.prod(shape), dtype="i4").reshape(shape)


def with_properties(file, name, data, configure):
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    configure(properties)
    return file.create_dataset(name, data=data, dcpl=properties)


def assorted(file):
    for i in range(20):
        group = file.create_group(f"group{i}")
        group["plain"] = grid(10 + i)
        group.attrs["title"] = f"number {i}"
    for i in range(12):
        file.attrs[f"attribute{i}"] = grid(30 * i + 1)
    file.create_dataset("fixed", data=grid(20, 30), chunks=(3, 7), compression="gzip")
    file.create_dataset("growing", data=grid(300), chunks=(2,), maxshape=(None,))
    file.create_dataset("both", data=grid(20, 30), chunks=(2, 2), maxshape=(None, None))
    file["words"] = np.array(["a" * i for i in range(150)], dtype=TEXT)
    del file["group7"]


sample("group index (B-tree v1)", "symbol table node", "local heap", "chunk index (B-tree v1)",
       "object header continuation", "global heap")(assorted)

for name, structures, options in [
    ("latest", ["link fractal heap", "attribute index (B-tree v2)"], {"latest": True}),
    ("user_block", ["user block"], {"settings": [("H5Pset_userblock", 2048)]}),
    ("user_block_latest", ["user block"],
     {"settings": [("H5Pset_userblock", 512)], "latest": True}),
    ("superblock_1", [], {"settings": [("H5Pset_istore_k", 3), ("H5Pset_sym_k", 2, 1)]}),
    ("tree_sizes_in_extension", ["superblock extension", "chunk index (B-tree v1)"],
     {"settings": [("H5Pset_istore_k", 3), ("H5Pset_sym_k", 2, 1),
                   ("H5Pset_file_space_strategy", 0, 1, 1)]}),
    ("offsets_4_lengths_8", [], {"settings": [("H5Pset_sizes", 4, 8)]}),
    ("offsets_8_lengths_4", [], {"settings": [("H5Pset_sizes", 8, 4)]}),
    ("offsets_4_latest", [], {"settings": [("H5Pset_sizes", 4, 8)], "latest": True}),
    ("paged", ["free-space manager", "free space"],
     {"settings": [("H5Pset_file_space_strategy", 1, 1, 1)], "latest": True}),
    ("persistent_free_space", ["free space"],
     {"settings": [("H5Pset_file_space_strategy", 0, 1, 1)]}),
    ("cache_image", ["cache image"], {"latest": True, "image": True}),
    ("shared_in_list", ["shared message table", "shared message index"],
     {"settings": [("H5Pset_shared_mesg_nindexes", 1), ("H5Pset_shared_mesg_index", 0, 0x182a, 1),
                   ("H5Pset_shared_mesg_phase_change", 500, 400)]}),
    ("shared_in_trees", ["shared message fractal heap"],
     {"settings": [("H5Pset_shared_mesg_nindexes", 2), ("H5Pset_shared_mesg_index", 0, 0x082a, 1),
                   ("H5Pset_shared_mesg_index", 1, 0x1000, 1),
                   ("H5Pset_shared_mesg_phase_change", 0, 0)], "latest": True}),
]:
    SAMPLES[name] = (assorted, structures, options)


@sample("chunk", settings=[("H5Pset_sizes", 2, 2)])
def offsets_2(file):
    file.create_dataset("chunked", data=grid(40), chunks=(7,))
    file.attrs["title"] = "small"


@sample("chunk index (fixed array)", "chunk index (extensible array)", "chunk index (B-tree v2)",
        latest=True)
def chunk_indexes(file):
    def early(properties):
        properties.set_chunk((3, 4))
        properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)

    with_properties(file, "implicit", grid(10, 10), early)
    limits = {"single": None, "fixed": (9, 15, 20), "first": (None, 9, 20),
              "middle": (9, None, 20), "last": (9, 9, None), "tree": (None, None, 9)}
    for (name, limit), compression in itertools.product(limits.items(), [None, "gzip"]):
        file.create_dataset(f"{name}_{compression}", data=grid(5, 6, 7), maxshape=limit,
                            chunks=(2, 2, 3) if limit else (5, 6, 7), compression=compression)
        file.create_dataset(f"{name}_{compression}_empty", (5, 6, 7), "i4", maxshape=limit,
                            chunks=(2, 2, 3), compression=compression)


@sample("chunk index (fixed array)", "chunk index (extensible array)", latest=True)
def paged_arrays(file):
    for limit, compression in itertools.product([136_000, None], [None, "gzip"]):
        dataset = file.create_dataset(f"{limit}_{compression}", (136_000,), "i4", chunks=(1,),
                                      maxshape=(limit,), compression=compression)
        for index in [0, 5, 1023, 1024, 70_000, 132_100, 135_999]:
            dataset[index] = index + 1


@sample("link index (B-tree v2)", "link fractal heap", "attribute fractal heap", latest=True)
def dense_storage(file):
    group = file.create_group("deep", track_order=True)
    target = file.create_dataset("target", data=grid(3))
    for i in range(2000):  # past the direct blocks of the root, and a tree of three levels
        group[f"{i:0>300}"] = target
    group["last"] = grid(5)
    group.attrs["huge"] = grid(20_000)
    group.attrs["huge text"] = np.array([str(i) for i in range(600)], dtype=TEXT)

    properties = h5py.h5p.create(h5py.h5p.GROUP_CREATE)
    call("H5Pset_deflate", properties, 6)
    packed = h5py.Group(h5py.h5g.create(file.id, b"packed", gcpl=properties))
    for i in range(100):
        packed[f"member {i}"] = grid(2)
    packed["x" * 70_000] = grid(4)


@sample("global heap")
def heap_users(file):
    def texts(letter):
        return np.array([letter * 3000] * 3, dtype=TEXT)

    file.create_dataset("zipped", data=texts("a"), chunks=(2,), compression="gzip", shuffle=True)
    file.create_dataset("lzf", data=np.array(["b" * 90] * 99, dtype=TEXT), compression="lzf")
    with_properties(file, "compact", texts("c"), lambda p: p.set_layout(h5py.h5d.COMPACT))
    record = np.dtype([("number", "i2"), ("pair", TEXT, (2,)), ("kind", h5py.enum_dtype({"a": 1})),
                       ("text", TEXT)])
    file["record_type"] = record
    file.create_dataset("records", (2,), file["record_type"])[0] = \
        (1, ("d" * 5000, "e" * 5000), 1, "f" * 5000)
    file["unlinked_type"] = TEXT
    file.attrs.create("note", "g" * 5000, dtype=file["unlinked_type"])
    del file["unlinked_type"]
    file["filled"] = grid(2)
    file["filled"].attrs.create("regions", [file["records"].regionref[:1]] * 300,
                                dtype=h5py.regionref_dtype)
    file.create_dataset("default", (3,), TEXT, fillvalue="h" * 5000)

    inner = np.empty(2, h5py.vlen_dtype("i4"))
    inner[:] = [grid(2000), grid(3000)]
    nested = file.create_dataset("ragged", (2,), inner.dtype)
    nested[:] = inner


@sample("global heap", "local heap", latest=True)
def data_elsewhere(file):
    file["source"] = grid(10)
    layout = h5py.VirtualLayout((10,), "i4")
    layout[:] = h5py.VirtualSource(".", "source", (10,))
    file.create_virtual_dataset("virtual", layout)
    file.create_dataset("external", (10,), "i4", external=[("values.bin", 0, 40)])
    with_properties(file, "compact", grid(10), lambda p: p.set_layout(h5py.h5d.COMPACT))
    file.create_dataset("unwritten", (10,), "i4")
    file["null"] = h5py.Empty("f4")
    file["scalar"] = 1.5
    file["group/hard"] = file["source"]
    file["group/loop"] = file["/"]
    file["group/soft"] = h5py.SoftLink("/source")
    file["group/relative"] = h5py.SoftLink("loop/group/soft")
    file["group/circle"] = h5py.SoftLink("circle")
    file["group/away"] = h5py.ExternalLink("other.h5", "/data")
