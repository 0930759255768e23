"""All that h5py can tell of a file, in a form that equals another file's if they hold the same.

It shares nothing with `hdf5 verify`, and so is the witness for it and for `hdf5 repack`.
"""
import h5py
import numpy
from h5py import h5d, h5l, h5o, h5r, h5s, h5t


class Contents:
    def __init__(self, file):
        self.file = file
        self.paths = {h5o.get_info(file["/"].id).addr: b"/"}
        self.objects = {b"/": file["/"]}
        self.links = {}
        self.list_links(file["/"], b"")

    def list_links(self, group, path):
        for name in group:
            name = name.encode() if isinstance(name, str) else name
            info, place = group.id.links.get_info(name), path + b"/" + name
            if info.type != h5l.TYPE_HARD:
                self.links[place] = (info.type, info.cset, group.id.links.get_val(name))
                continue
            member = group[name]
            first = self.paths.setdefault(h5o.get_info(member.id).addr, place)
            self.links[place] = (info.type, info.cset, first)
            if first == place:
                self.objects[place] = member
                if isinstance(member, h5py.Group):
                    self.list_links(member, place)

    def target(self, reference):
        if not reference:
            return None
        path = self.paths[h5o.get_info(self.file[reference].id).addr]
        if not isinstance(reference, h5py.RegionReference):
            return path
        return path, selection(h5r.get_region(reference, self.file.id))

    def plain(self, value):
        if isinstance(value, h5py.Reference):
            return self.target(value)
        if not isinstance(value, (numpy.ndarray, numpy.generic)):
            return repr(value)
        if value.dtype.names:
            return [self.plain(value[name]) for name in value.dtype.names]
        if value.dtype.hasobject:
            return value.shape, [self.plain(item) for item in value.flat]
        return value.shape, repr(value.tolist()) if value.dtype.char in "gG" else value.tobytes()

    def type(self, kind):
        place = self.paths.get(h5o.get_info(kind).addr, "unlinked") if kind.committed() else None
        return place, layout_of_type(kind)

    def attributes(self, owner):
        found = []
        for name in owner.attrs:
            attribute = owner.attrs.get_id(name)
            found.append((name, self.type(attribute.get_type()), attribute.shape,
                          self.plain(owner.attrs[name])))
        return found

    def values(self, dataset, creation):
        if dataset.shape is None or dataset.size == 0:
            return None
        codes = [creation.get_filter(i)[0] for i in range(creation.get_nfilters())]
        if not all(map(h5py.h5z.filter_avail, codes)):
            return stored_chunks(dataset)
        if dataset.size > 10 ** 8:
            return dataset.id.get_storage_size()
        try:
            return self.plain(dataset[...])
        except TypeError:  # NumPy has no such type
            kind = dataset.id.get_type()
            raw = numpy.zeros(dataset.size * kind.get_size(), "u1")
            dataset.id.read(h5s.ALL, h5s.ALL, raw, kind)
            return raw.tobytes()

    def dataset(self, dataset):
        creation = dataset.id.get_create_plist()
        described = dict(
            type=self.type(dataset.id.get_type()), shape=dataset.shape, limit=dataset.maxshape,
            filters=[creation.get_filter(i)[:2] for i in range(creation.get_nfilters())],
            fill=(creation.fill_value_defined(), creation.get_fill_time()),
            external=dataset.external, values=self.values(dataset, creation))
        if creation.fill_value_defined() == h5d.FILL_VALUE_USER_DEFINED:
            described["fill value"] = self.plain(dataset.fillvalue)
        if dataset.is_virtual:
            described["mappings"] = [(selection(part.vspace), part.file_name, part.dset_name)
                                     for part in dataset.virtual_sources()]
        return described

    def describe(self, member):
        described = {"attributes": self.attributes(member)}
        if isinstance(member, h5py.Dataset):
            described |= self.dataset(member)
        elif isinstance(member, h5py.Group):
            creation = member.id.get_create_plist()
            described["order"] = (list(member), creation.get_link_creation_order(),
                                  creation.get_attr_creation_order())
        else:
            described["type"] = self.type(member.id)
        return described


def layout_of_type(kind):
    if isinstance(kind, h5t.TypeCompoundID):
        return kind.get_size(), [
            (kind.get_member_name(i), kind.get_member_offset(i),
             layout_of_type(kind.get_member_type(i))) for i in range(kind.get_nmembers())]
    if isinstance(kind, h5t.TypeEnumID):
        return layout_of_type(kind.get_super()), [
            (kind.get_member_name(i), kind.get_member_value(i)) for i in range(kind.get_nmembers())]
    if isinstance(kind, h5t.TypeArrayID):
        return kind.get_array_dims(), layout_of_type(kind.get_super())
    return kind.get_class(), kind.copy().encode()[3:]  # after the version


def selection(space):
    if space.get_select_type() == h5s.SEL_POINTS:
        return space.get_select_elem_pointlist().tolist()
    if space.get_select_type() != h5s.SEL_HYPERSLABS:
        return space.get_select_type()
    if space.is_regular_hyperslab():
        return space.get_regular_hyperslab()
    return space.get_select_hyper_blocklist().tolist()


def stored_chunks(dataset):
    corners = (dataset.id.get_chunk_info(i).chunk_offset
               for i in range(dataset.id.get_num_chunks()))
    return {corner: dataset.id.read_direct_chunk(corner) for corner in corners}


def contents(path):
    with h5py.File(path, "r") as file, open(path, "rb") as raw:
        found = Contents(file)
        return {"user block": raw.read(file.userblock_size), "links": found.links,
                "sizes": file.id.get_create_plist().get_sizes(),
                **{place: found.describe(member) for place, member in found.objects.items()}}


def differing(first, second):
    """The paths at which two files differ."""
    a, b = contents(first), contents(second)
    return sorted(str(key) for key in a.keys() | b.keys() if a.get(key) != b.get(key))
