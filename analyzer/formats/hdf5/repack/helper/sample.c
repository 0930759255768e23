/* Estimates how well chunks of a new shape compress, by encoding a few. */
#include "analyzer/formats/hdf5/repack/helper/copy.h"

enum {
    MOST_SAMPLES = 32,
    SHARE_OF_WORK = 4,    /* of what is left, for one dataset */
    DECODING_SPEEDUP = 8, /* over encoding */
};

/* Spreads samples evenly, yet in step with no axis. */
static const double GOLDEN_FRACTION = 0.6180339887498949;

static double old_bytes_each(const struct dataset *dataset)
{
    double values = 0, bytes = 0;
    FOR_EACH(struct chunk, chunk, dataset->chunks) {
        values += (double)box_values(dataset, unit_box(dataset, dataset->unit, chunk->number));
        bytes += (double)chunk->size;
    }
    return values > 0 ? bytes / values : 0;
}

/* In bytes to encode. A new chunk may lie across very many old ones. */
static double work_of_one(const struct dataset *dataset)
{
    const hsize_t *chunk = dataset->object->new_chunk;
    double encoded = (double)dataset->contents.form->size, decoded = encoded;
    for (int axis = 0; axis < dataset->contents.rank; axis++) {
        encoded *= (double)chunk[axis];
        decoded *=
            (double)roundup(MIN(chunk[axis], dataset->contents.shape[axis]), dataset->unit[axis]);
    }
    return encoded + decoded / DECODING_SPEEDUP;
}

double sample_new_chunks(struct copy *copy, const struct dataset *dataset, const GArray *wanted)
{
    const hsize_t *chunk = dataset->object->new_chunk;
    uint64_t count = wanted ? wanted->len : unit_count(dataset, chunk);
    double work = work_of_one(dataset), left = (double)copy->sampling_left;
    if (work > left || count == 0)
        return old_bytes_each(dataset);
    unsigned samples = (unsigned)CLAMP(left / SHARE_OF_WORK / work, 1, MIN(count, MOST_SAMPLES));
    copy->sampling_left -= (uint64_t)(samples * work);

    const struct contents *contents = &dataset->contents;
    hid_t properties = dataset_properties(dataset, COPY_REAL);
    hid_t type = free_standing_type(contents->source, contents->type);
    hid_t id = must(
        H5Dcreate_anon(scratch_file(), type, contents->space, properties, copy->dataset_access));
    g_autofree void *buffer = allocate(product_of(chunk, contents->rank), contents->form->size);
    double values = 0, bytes = 0;
    for (unsigned i = 0; i < samples; i++) {
        uint64_t index =
            samples == count ? i : (uint64_t)(fmod(0.5 + i * GOLDEN_FRACTION, 1) * (double)count);
        struct box box =
            unit_box(dataset, chunk, wanted ? g_array_index(wanted, uint64_t, index) : index);
        read_box(dataset, &box, buffer);
        write_box(dataset, id, &box, &box, buffer);
        hsize_t size = 0;
        must(H5Dget_chunk_storage_size(id, box.start, &size));
        values += (double)box_values(dataset, box);
        bytes += (double)size;
    }
    drop(id, type, properties);
    return bytes / values;
}
