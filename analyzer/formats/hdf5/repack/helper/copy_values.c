/* Moves a dataset's values: its chunks as they are stored if it can, and decoded otherwise. */
#include "analyzer/formats/hdf5/repack/helper/copy.h"
#include "analyzer/formats/hdf5/repack/helper/references.h"
#include "analyzer/formats/hdf5/repack/helper/tiles.h"

enum {
    /* A hollow copy encodes a dataset whole if that takes less than one part in this of its work.
     */
    SMALL_SHARE = 8,
    PLAIN_TILE_BYTES = 4 << 20,
};

static void copy_stored_chunks(const struct copy *copy, const struct dataset *dataset, hid_t id)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    bool is_real = copy->fidelity == COPY_REAL;
    FOR_EACH(struct chunk, chunk, dataset->chunks) {
        uint32_t mask = is_real ? read_chunk(dataset, chunk, bytes) : 0;
        struct box box = unit_box(dataset, dataset->unit, chunk->number);
        must(H5Dwrite_chunk(id, H5P_DEFAULT, mask, box.start, chunk->size,
                            is_real ? bytes->data : holes(chunk->size)));
        note_progress((double)chunk->size);
    }
}

struct decoded_copy {
    const struct copy *copy;
    const struct dataset *dataset;
    const struct tiling *tiling;
    hid_t id;
    void *values;
};

/* A tile is a run of units. Those that nothing was written to stay so. */
static void write_wanted_units(const struct decoded_copy *job, const struct box *tile)
{
    const struct dataset *dataset = job->dataset;
    const hsize_t *unit = job->tiling->unit;
    uint64_t number = unit_number(dataset, unit, tile->start);
    for (uint64_t left = box_values(dataset, *tile); left > 0; number++) {
        struct box part = unit_box(dataset, unit, number);
        if (tiling_wants(job->tiling, number))
            write_box(dataset, job->id, tile, &part, job->values);
        left -= box_values(dataset, part);
    }
}

static uint64_t copy_box(const struct box *box, void *context)
{
    const struct decoded_copy *job = context;
    const struct form *form = job->dataset->contents.form;
    uint64_t count = box_values(job->dataset, *box);
    read_box(job->dataset, box, job->values);
    visit_references(form, job->values, count, redirect_reference,
                     &(struct redirection){job->copy->source, job->copy->file});
    if (job->tiling->wanted && !job->tiling->is_sparse)
        write_wanted_units(job, box);
    else
        write_box(job->dataset, job->id, box, box, job->values);
    return release_values(form, job->values, count);
}

static void copy_decoded(const struct copy *copy, struct dataset *dataset,
                         const struct tiling *tiling, hid_t id)
{
    stage_for(tiling, dataset);
    g_autofree void *values = allocate(tiling->values, dataset->contents.form->size);
    struct decoded_copy job = {copy, dataset, tiling, id, values};
    uint64_t most_values = 1;
    for (uint64_t i = 0; i < tiling->count; i++) {
        for_each_piece(dataset, tile_box(tiling, i), &most_values, copy_box, &job);
        note_progress((double)dataset->object->stored_bytes / (double)tiling->count);
    }
}

static void leave_new_chunks_hollow(struct copy *copy, const struct dataset *dataset,
                                    const struct tiling *tiling, hid_t id)
{
    const struct hdf5_dataset *mapped = dataset->object->mapped;
    double bytes_each = mapped->is_filtered ? sample_new_chunks(copy, dataset, tiling->wanted) : 0;
    uint64_t whole = product_of(tiling->unit, dataset->contents.rank) * mapped->element_bytes;
    uint64_t count = tiling->wanted ? tiling->wanted->len : unit_count(dataset, tiling->unit);
    for (uint64_t i = 0; i < count; i++) {
        struct box box = unit_box(dataset, tiling->unit,
                                  tiling->wanted ? g_array_index(tiling->wanted, uint64_t, i) : i);
        size_t size = mapped->is_filtered
                          ? (size_t)MAX(1, round(bytes_each * (double)box_values(dataset, box)))
                          : whole;
        must(H5Dwrite_chunk(id, H5P_DEFAULT, 0, box.start, size, holes(size)));
        note_progress((double)dataset->object->stored_bytes / (double)count);
    }
}

static bool needs_real_values(struct copy *copy, const struct dataset *dataset)
{
    const struct object *object = dataset->object;
    if (copy->fidelity == COPY_REAL || dataset->contents.form->has_pointers ||
        (dataset->storage == HDF5_COMPACT && !object->new_chunk) ||
        (copy->fidelity == COPY_ENCODED && object->mapped->is_filtered))
        return true;
    if (!object->mapped->is_filtered || object->mapped->bytes > copy->sampling_left / SMALL_SHARE)
        return false;
    copy->sampling_left -= object->mapped->bytes;
    return true;
}

void copy_values(struct copy *copy, struct dataset *dataset, hid_t id)
{
    const hsize_t *new_chunk = dataset->object->new_chunk;
    if (dataset->object->stored_bytes == 0 || dataset->contents.count == 0)
        return;
    dataset_list_chunks(dataset);
    if (dataset->storage == HDF5_CHUNKED && !new_chunk && !dataset->contents.form->has_pointers) {
        copy_stored_chunks(copy, dataset, id);
        return;
    }
    struct tiling tiling = tiling_new(dataset, NULL, new_chunk ? new_chunk : dataset->unit,
                                      new_chunk ? TILE_BYTES : PLAIN_TILE_BYTES);
    if (needs_real_values(copy, dataset)) {
        copy_decoded(copy, dataset, &tiling, id);
    } else if (new_chunk) {
        leave_new_chunks_hollow(copy, dataset, &tiling, id);
    } else {
        /* Any write gives a contiguous dataset all its room. */
        struct box run = unit_box(dataset, dataset->unit, 0);
        write_box(dataset, id, &run, &run,
                  holes(box_values(dataset, run) * dataset->contents.form->size));
    }
    tiling_free(&tiling);
}
