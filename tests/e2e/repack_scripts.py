"""Writers and readers that need another environment's Python. Usage: FUNCTION FILE..."""
import ctypes
import datetime
import sys

import h5py
import numpy as np

REFERENCE_BYTES = 64


def write_nwb(path):
    import pynwb
    from hdmf.backends.hdf5 import H5DataIO

    file = pynwb.NWBFile("a test", "id", datetime.datetime.now(datetime.timezone.utc))
    shank = file.create_electrode_group("shank", "a shank", "cortex", file.create_device("probe"))
    for _ in range(4):
        file.add_electrode(group=shank, location="cortex")
    trace = pynwb.ecephys.ElectricalSeries(
        name="trace", data=H5DataIO(np.arange(4000.0).reshape(1000, 4), compression="gzip"),
        electrodes=file.create_electrode_table_region([0, 1, 2, 3], "all"), rate=100.0)
    file.add_acquisition(trace)
    for start in range(3):
        file.add_epoch(float(start), start + 1.0, ["tag"], [trace])
        file.add_unit(spike_times=[0.1] * (start + 1), electrode_group=shank)
    with pynwb.NWBHDF5IO(path, "w") as io:
        io.write(file)


def read_nwb(path):
    import pynwb

    assert not pynwb.validate(path=path)
    with pynwb.NWBHDF5IO(path, "r") as io:
        file = io.read()
        window, trace = file.epochs["timeseries"][2][0], file.acquisition["trace"]
        assert window.timeseries is trace and file.units["electrode_group"][1].name == "shank"
        print(window.data.sum(), trace.electrodes.table["group"][3].device.name,
              file.units["spike_times"][2])


def write_with_plugins(path):
    import hdf5plugin

    names = ["Bitshuffle", "Blosc", "Blosc2", "BZip2", "LZ4", "Zstd"]
    with h5py.File(path, "w") as file:
        for name in names:
            file.create_dataset(name, data=np.arange(40000).reshape(200, 200) % 99,
                                chunks=(10, 200), compression=getattr(hdf5plugin, name)())
    print(hdf5plugin.PLUGIN_PATH, *names)


def read_with_plugins(path):
    import hdf5plugin

    with h5py.File(path) as file:
        for name, dataset in file.items():
            code, *_ = dataset.id.get_create_plist().get_filter(0)
            assert code == getattr(hdf5plugin, name).filter_id
            assert dataset.id.get_storage_size() < dataset.nbytes
            print(name, hash(tuple(dataset[:].flat)))


class Library:
    """For what h5py does not wrap. Numbers go as identifiers."""
    handle = ctypes.CDLL(h5py.h5p.__file__)

    def __getattr__(self, name):
        if name.endswith("_g"):
            return ctypes.c_int64.in_dll(self.handle, name).value
        function = getattr(self.handle, name)
        if name.startswith(("H5Dcreate", "H5Ropen")):
            function.restype = ctypes.c_int64

        def call(*arguments):
            result = function(*(ctypes.c_int64(a) if isinstance(a, int) else a for a in arguments))
            assert result >= 0, name
            return result
        return call


def references_in(buffer):
    return [ctypes.byref(buffer, index * REFERENCE_BYTES) for index in range(4)]


def write_newest(path, target):
    library, buffer = Library(), ctypes.create_string_buffer(4 * REFERENCE_BYTES)
    with h5py.File(path, "w", libver="latest") as file:
        for name in "yx":
            file.create_dataset(name, data=np.arange(9)).attrs["note"] = name
        file.create_dataset("zipped", data=np.arange(99), chunks=(10,), compression="gzip")
        space, part = h5py.h5s.create_simple((4,)), file[target].id.get_space()
        part.select_hyperslab((2,), (3,))
        whole, region, attribute, _ = references_in(buffer)
        library.H5Rcreate_object(file.id.id, target.encode(), 0, whole)
        library.H5Rcreate_region(file.id.id, target.encode(), part.id, 0, region)
        library.H5Rcreate_attr(file.id.id, target.encode(), b"note", 0, attribute)
        for name, kind, values in [
                (b"references", library.H5T_STD_REF_g, buffer),
                (b"complex", library.H5T_COMPLEX_IEEE_F64LE_g, (np.arange(4) * 1j).tobytes())]:
            dataset = library.H5Dcreate2(file.id.id, name, kind, space.id, 0, 0, 0)
            library.H5Dwrite(dataset, kind, 0, 0, 0, values)
            library.H5Dclose(dataset)
        for reference in whole, region, attribute:
            library.H5Rdestroy(reference)


def read_newest(path):
    library, buffer = Library(), ctypes.create_string_buffer(4 * REFERENCE_BYTES)
    text = ctypes.create_string_buffer(99)
    with h5py.File(path) as file:
        datasets = [h5py.h5d.open(file.id, name) for name in (b"references", b"complex")]
        library.H5Dread(datasets[0].id, library.H5T_STD_REF_g, 0, 0, 0, buffer)
        whole, region, attribute, _ = references_in(buffer)
        print(h5py.h5s.SpaceID(library.H5Ropen_region(region, 0, 0)).get_select_bounds())
        library.H5Rget_attr_name(attribute, text, len(text))
        print(text.value, buffer.raw[3 * REFERENCE_BYTES:])
        for reference in whole, region, attribute:
            library.H5Rget_obj_name(reference, 0, text, len(text))
            print(text.value)
            library.H5Rdestroy(reference)
        library.H5Dread(datasets[1].id, library.H5T_COMPLEX_IEEE_F64LE_g, 0, 0, 0, text)
        print(text.raw[:64], file["zipped"][:])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
