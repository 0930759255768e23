/* Works back from a trace's reads to the calls that would make them. */
#include "analyzer/formats/hdf5/advice/workload.h"

#include "analyzer/formats/hdf5/walk/structures.h"
#include "analyzer/simulate/lru.h"

enum {
    METADATA_ROW = 0,
};

struct traced_object {
    const struct hdf5_dataset *dataset;
    guint row;
    bool has_data_read, has_attributes_read;
    uint64_t opening;          /* of the file, in which it was last opened */
    struct lru *cached_chunks; /* that libhdf5 would have held since */
};

struct traced {
    struct workload *workload;
    const struct layout *layout;
    const struct library_facts *library;
    GArray *numbers;
    struct traced_object *objects; /* by name */
    uint64_t openings, sieved_reads;
    bool has_listed;
    guint row;
    uint32_t object;
};

static const struct layout_block *block_at(const struct layout *layout, uint64_t offset)
{
    size_t block = layout_at(layout, offset).block;
    return block == LAYOUT_NO_BLOCK ? NULL : &layout_blocks(layout)[block];
}

static bool is_of_kind(const struct layout *layout, const struct layout_block *block,
                       const char *start)
{
    return g_str_has_prefix(layout_name(layout, block->structure), start);
}

static void survey(struct traced *traced, const struct layout_block *block)
{
    struct traced_object *object = &traced->objects[block->object];
    object->has_data_read |= block->kind == LAYOUT_RAW;
    object->has_attributes_read |= is_of_kind(traced->layout, block, "attribute");
    if (block->detail != LAYOUT_DETAIL_REFERRERS)
        return;
    layout_numbers(traced->layout, block, traced->numbers);
    FOR_EACH(const uint64_t, name, traced->numbers)
        traced->objects[*name].has_attributes_read = true;
}

static void enter_row(struct traced *traced, guint row)
{
    if (traced->row != row)
        script_add(traced->workload->script, STEP_PHASE, phase_of_row(row).text);
    traced->row = row;
}

/* False for an object that no path leads to. */
static bool enter_object(struct traced *traced, uint32_t name)
{
    struct traced_object *object = &traced->objects[name];
    const char *path = layout_name(traced->layout, name);
    if (*path != '/' || traced->object == name)
        return *path == '/';
    traced->object = name;
    script_add(traced->workload->script, STEP_OBJECT, path);
    if (object->opening == traced->openings)
        return true;
    object->opening = traced->openings;
    g_clear_pointer(&object->cached_chunks, lru_free);
    if (object->has_attributes_read)
        script_add(traced->workload->script, STEP_ATTRIBUTES, NULL);
    return true;
}

/* Elements `first` to `end` of a box at `corner`, in their order, as the fewest selections. */
static void add_elements(struct traced *traced, const struct hdf5_dataset *dataset,
                         const uint64_t *corner, const uint64_t *box, uint64_t first, uint64_t end)
{
    for (uint64_t taken; first < end; first += taken) {
        struct span spans[HDF5_MAX_RANK];
        bool is_inside = true, takes_whole_axes = true;
        uint64_t rest = first;
        taken = 1;
        for (unsigned axis = dataset->rank; axis-- > 0; rest /= box[axis]) {
            uint64_t index = rest % box[axis], start = corner[axis] + index;
            uint64_t count = takes_whole_axes ? MIN(box[axis] - index, (end - first) / taken) : 1;
            uint64_t length = dataset->axes[axis].length;
            takes_whole_axes &= count == box[axis];
            taken *= count;
            is_inside &= start < length;
            spans[axis] = (struct span){start, MIN(count, length - start), 1};
        }
        if (is_inside)
            script_add_read(traced->workload->script, spans, dataset->rank);
    }
}

/* A chunk that the cache would have held was fetched again, so the dataset had been closed. */
static void note_fetch(struct traced *traced, struct traced_object *object, size_t block)
{
    uint64_t room = MIN(traced->library->chunk_cache / object->dataset->chunk_bytes,
                        traced->library->chunk_slots);
    g_array_index(traced->workload->rows, struct wanted, object->row).is_by_chunks = true;
    if (room == 0)
        return;
    if (object->cached_chunks && !lru_touch(object->cached_chunks, block))
        return;
    if (object->cached_chunks) {
        script_add(traced->workload->script, STEP_REOPEN, NULL);
        lru_free(object->cached_chunks);
    }
    object->cached_chunks = lru_new(room);
    lru_touch(object->cached_chunks, block);
}

static void add_raw(struct traced *traced, struct layout_piece piece)
{
    const struct layout_block *block = &layout_blocks(traced->layout)[piece.block];
    struct traced_object *object = &traced->objects[block->object];
    const struct hdf5_dataset *dataset = object->dataset;
    uint64_t start = piece.offset - block->offset, end = start + piece.length;
    /* A filtered chunk is wanted whole whenever its end is, however a buffer cuts it up. */
    if (!dataset || !dataset->bytes || (dataset->is_filtered && end < block->length) ||
        !enter_object(traced, block->object))
        return;
    if (object->row == METADATA_ROW) {
        object->row = traced->workload->rows->len;
        char *name = g_strdup(layout_name(traced->layout, block->object));
        array_add(traced->workload->rows, (struct wanted){name, dataset, false});
    }
    enter_row(traced, object->row);

    bool is_chunk = block->detail == LAYOUT_DETAIL_CHUNK;
    uint64_t corner[HDF5_MAX_RANK], box[HDF5_MAX_RANK];
    layout_numbers(traced->layout, block, traced->numbers);
    for (unsigned axis = 0; axis < dataset->rank; axis++) {
        corner[axis] = is_chunk ? g_array_index(traced->numbers, uint64_t, axis) : 0;
        box[axis] = is_chunk ? dataset->axes[axis].chunk : dataset->axes[axis].length;
    }
    if (is_chunk && (dataset->is_filtered || piece.length == block->length)) {
        note_fetch(traced, object, piece.block);
        start = 0, end = dataset->chunk_bytes;
    }
    traced->sieved_reads += !is_chunk && piece.length == format_named("hdf5")->habits.sieve_size;
    add_elements(traced, dataset, corner, box, start / dataset->element_bytes,
                 divide_up(MIN(end, bytes_of_chunk(dataset, box)), dataset->element_bytes));
}

static void add_read(struct traced *traced, const struct traced_read *read, bool is_new_session)
{
    const struct layout *layout = traced->layout;
    const struct layout_block *block = block_at(layout, read->offset);
    /* One Python file object can be opened as HDF5 many times. */
    if (is_new_session ||
        (block && traced->object != LAYOUT_NO_OBJECT && block_is(layout, block, HDF5_SUPERBLOCK))) {
        enter_row(traced, METADATA_ROW);
        script_add(traced->workload->script, STEP_OPEN, NULL);
        traced->openings++;
        traced->object = LAYOUT_NO_OBJECT;
        traced->has_listed = false;
    }
    if (!block)
        return;
    if (block->kind == LAYOUT_RAW) {
        struct layout_piece piece;
        for (struct layout_cursor at = layout_split(layout, read->offset, read->length);
             layout_next(&at, &piece);)
            if (piece.kind == LAYOUT_RAW && piece.object == block->object)
                add_raw(traced, piece);
    } else if (block_is(layout, block, HDF5_OBJECT_HEADER)) {
        enter_row(traced, METADATA_ROW);
        enter_object(traced, block->object);
    } else if (!traced->has_listed && !traced->objects[block->object].has_data_read &&
               is_of_kind(layout, block, HDF5_CHUNK_INDEX)) {
        /* Only a listing reads the index of a dataset and none of its chunks. */
        enter_row(traced, METADATA_ROW);
        script_add(traced->workload->script, STEP_LIST, NULL);
        traced->has_listed = true;
    }
}

void workload_add_reads(struct workload *workload, const struct hdf5_map *map, const char *path,
                        GArray *reads, const struct library_facts *library)
{
    g_autoptr(GArray) numbers = array_of(uint64_t);
    g_autofree struct traced_object *objects =
        g_new0(struct traced_object, layout_name_count(map->layout));
    struct traced traced = {workload, map->layout, library, numbers, objects, .row = G_MAXUINT};
    FOR_EACH_POINTER(const struct hdf5_dataset, dataset, map->datasets)
        objects[dataset->name].dataset = dataset;
    g_array_sort(reads, compare_by_start); /* stable */
    FOR_EACH(const struct traced_read, read, reads) {
        const struct layout_block *block = block_at(map->layout, read->offset);
        if (block)
            survey(&traced, block);
    }
    array_add(workload->rows, (struct wanted){g_strdup("(opening and listing)"), NULL, false});
    FOR_EACH(const struct traced_read, read, reads)
        add_read(&traced, read, !traced.openings || read->session != read[-1].session);
    for (uint32_t name = 0; name < layout_name_count(map->layout); name++)
        g_clear_pointer(&objects[name].cached_chunks, lru_free);

    const struct reading_habits *habits = &format_named("hdf5")->habits;
    if (traced.sieved_reads > 1)
        strings_add(workload->warnings, "%s: %s shows in %s reads of %s %s", path,
                    habits->sieve_name, human_count(traced.sieved_reads).text,
                    human_size(habits->sieve_size).text, habits->sieve_advice);
}
