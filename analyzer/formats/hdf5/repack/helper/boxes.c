/* Reads and writes boxes of a dataset's values. */
#include "analyzer/formats/hdf5/repack/helper/dataset.h"

/* libhdf5 takes several kilobytes for each chunk of one call. */
static const uint64_t CHUNKS_AT_ONCE = 1024;

struct transfer {
    const struct dataset *dataset;
    hid_t id, in_file, in_memory;
    const struct box *whole;
    hsize_t chunk[H5S_MAX_RANK]; /* zeros if it has none */
    void *values;
    bool writes;
};

static void transfer_part(const struct transfer *transfer, struct box part)
{
    const hsize_t *chunk = transfer->chunk;
    int rank = transfer->dataset->contents.rank, first_long = -1;
    hsize_t touched[H5S_MAX_RANK], place[H5S_MAX_RANK];
    for (int axis = rank; axis-- > 0;) {
        hsize_t start = part.start[axis], last = start + part.count[axis] - 1;
        touched[axis] = chunk[axis] ? last / chunk[axis] - start / chunk[axis] + 1 : 1;
        first_long = touched[axis] > 1 ? axis : first_long;
        place[axis] = start - transfer->whole->start[axis];
    }
    if (first_long >= 0 && product_of(touched, rank) > CHUNKS_AT_ONCE) {
        int axis = first_long;
        struct box rest = part;
        rest.start[axis] = (part.start[axis] / chunk[axis] + touched[axis] / 2) * chunk[axis];
        part.count[axis] = rest.start[axis] - part.start[axis];
        rest.count[axis] -= part.count[axis];
        transfer_part(transfer, part);
        transfer_part(transfer, rest);
        return;
    }
    hid_t type = transfer->dataset->contents.type, file = transfer->in_file,
          memory = transfer->in_memory;
    if (rank) {
        must(H5Sselect_hyperslab(file, H5S_SELECT_SET, part.start, NULL, part.count, NULL));
        must(H5Sselect_hyperslab(memory, H5S_SELECT_SET, place, NULL, part.count, NULL));
    }
    if (transfer->writes)
        must(H5Dwrite(transfer->id, type, memory, file, H5P_DEFAULT, transfer->values));
    else
        must(H5Dread(transfer->id, type, memory, file, H5P_DEFAULT, transfer->values));
    note_progress(0);
}

static void transfer_box(struct transfer *transfer, const struct box *part)
{
    hid_t creation = must(H5Dget_create_plist(transfer->id));
    if (H5Pget_layout(creation) == H5D_CHUNKED)
        must(H5Pget_chunk(creation, H5S_MAX_RANK, transfer->chunk));
    transfer->in_file = must(H5Dget_space(transfer->id));
    transfer->in_memory =
        must(H5Screate_simple(transfer->dataset->contents.rank, transfer->whole->count, NULL));
    transfer_part(transfer, *part);
    drop(transfer->in_memory, transfer->in_file, creation);
}

/* libhdf5 leaves alone what was never written, if the dataset is not to be filled. */
void read_box(const struct dataset *dataset, const struct box *box, void *values)
{
    turn_to_file(dataset->object->source->name);
    memset(values, 0,
           product_of(box->count, dataset->contents.rank) * dataset->contents.form->size);
    if (dataset->object->stored_bytes == 0 && dataset->storage < HDF5_VIRTUAL) {
        H5D_fill_value_t status;
        must(H5Pfill_value_defined(dataset->creation, &status));
        if (status == H5D_FILL_VALUE_UNDEFINED)
            return;
    }
    transfer_box(&(struct transfer){dataset, dataset->reads, .whole = box, .values = values}, box);
}

void write_box(const struct dataset *dataset, hid_t id, const struct box *box,
               const struct box *part, const void *values)
{
    transfer_box(
        &(struct transfer){dataset, id, .whole = box, .values = (void *)values, .writes = true},
        part);
}
