#include "analyzer/formats/hdf5/repack/helper/reserve.h"

#include "analyzer/formats/hdf5/repack/helper/source.h"

enum {
    SMALLEST_RESERVED_PAGE = 4096,
    FILLERS_IN_PAGE = 32,
    LARGEST_FILLER = 32 << 10,
    /* What the end of a page, and a pin, may leave unused. */
    WASTE_IN_PAGE = 4096,
    WASTE_ONE_IN = 20,
};

/* An object with no link, which lasts until it is released. Takes `id`. */
static haddr_t hold(hid_t id)
{
    must(H5Oincr_refcount(id));
    haddr_t address = address_of(id);
    drop(id);
    return address;
}

void release_room(hid_t file, haddr_t address)
{
    hid_t id = open_at(file, address, H5P_DEFAULT);
    must(H5Odecr_refcount(id));
    drop(id);
}

/* A dataset that takes this much room at once, and writes nothing to it. */
static hid_t make_placeholder(hid_t file, hsize_t bytes, H5D_layout_t layout)
{
    hid_t space = must(H5Screate_simple(1, &bytes, NULL));
    hid_t properties = must(H5Pcreate(H5P_DATASET_CREATE));
    must(H5Pset_layout(properties, layout));
    must(H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY));
    must(H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER));
    must(H5Pset_obj_track_times(properties, false));
    hid_t id = must(H5Dcreate_anon(file, H5T_STD_I8LE, space, properties, H5P_DEFAULT));
    drop(properties, space);
    return id;
}

/* Starts a global heap here, for what creating a dataset would put in one among the raw data. */
static void start_heap(hid_t owner)
{
    hid_t type = must(H5Tvlen_create(H5T_STD_I8LE)), space = must(H5Screate(H5S_SCALAR));
    hid_t attribute = must(H5Acreate2(owner, "heap", type, space, H5P_DEFAULT, H5P_DEFAULT));
    must(H5Awrite(attribute, type, &(hvl_t){1, ""}));
    drop(attribute, space, type);
}

haddr_t reserve_data(hid_t file, uint64_t bytes, bool starts_heap)
{
    hid_t placeholder = make_placeholder(file, bytes, H5D_CONTIGUOUS);
    if (starts_heap)
        start_heap(placeholder);
    return hold(placeholder);
}

/*
 * A page that is wholly free could go to raw data. So the pages are filled with headers, and all
 * but one in each are removed again.
 */
GArray *reserve_metadata_pages(hid_t file, uint64_t bytes, uint64_t page)
{
    GArray *pins = array_of(haddr_t);
    uint64_t usable = page - page / WASTE_ONE_IN - MIN(WASTE_IN_PAGE, page / 2);
    if (page < SMALLEST_RESERVED_PAGE || bytes <= usable)
        return pins;
    g_autoptr(GArray) fillers = array_of(haddr_t);
    for (uint64_t last_page = 0; last_page + 1 < howmany(bytes, usable);) {
        haddr_t address =
            hold(make_placeholder(file, MIN(page / FILLERS_IN_PAGE, LARGEST_FILLER), H5D_COMPACT));
        array_add(address / page > last_page ? pins : fillers, address);
        last_page = MAX(last_page, address / page);
        note_progress(0);
    }
    FOR_EACH(haddr_t, address, fillers) {
        release_room(file, *address);
        note_progress(0);
    }
    return pins;
}
