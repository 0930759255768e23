#include "analyzer/formats/hdf5/walk/objects.h"

#define HEAP_START "GCOL\1\0\0\0"

enum {
    HEAP_START_SIZE = 8,
    SMALLEST_HEAP = 4096,
    SCAN_STEP = 1 << 20,
    SEARCH_WINDOW = 64 << 10,
    LARGEST_SCANNED_CHUNK = 64 << 20,
    REFERENCE_TO_OBJECT = 2,
    REFERENCE_IS_EXTERNAL = 0x01,
};

struct global_heap {
    uint64_t address;
    uint64_t length;     /* 0 if there turned out to be no heap */
    GArray *referrers;   /* names, as uint64_t */
    GHashTable *objects; /* their places by index; only when values in it point further */
};

void global_heap_free(void *pointer)
{
    struct global_heap *heap = pointer;
    g_array_unref(heap->referrers);
    g_clear_pointer(&heap->objects, g_hash_table_unref);
    g_free(heap);
}

/* The prefix of a heap and that of each object in it have the same size. */
static uint64_t prefix_size(const struct walk *walk)
{
    return align8(HEAP_START_SIZE + walk->length_size);
}

/* 0 unless a heap starts here. */
static uint64_t heap_length(const struct walk *walk, struct bytes from)
{
    struct bytes start = take_bytes(&from, HEAP_START_SIZE);
    uint64_t length = take_length(walk, &from);
    bool is_heap = !from.overrun && memcmp(start.at, HEAP_START, SIGNATURE_SIZE + 1) == 0;
    return is_heap && length >= prefix_size(walk) ? length : 0;
}

static struct global_heap *open_heap(struct walk *walk, uint64_t address)
{
    if (!walk_hold(walk, address, 4 * sizeof(struct global_heap)))
        return NULL;
    struct global_heap *heap =
        on_heap((struct global_heap){.address = address, .referrers = array_of(uint64_t)});
    g_ptr_array_add(walk->global_heaps, heap);
    g_hash_table_insert(walk->heaps_by_address, ADDRESS_KEY(address), heap);

    g_autoptr(GBytes) prefix = walk_fetch(walk, address, prefix_size(walk), HDF5_GLOBAL_HEAP);
    heap->length = prefix ? heap_length(walk, bytes_of(prefix)) : 0;
    if (prefix && heap->length == 0)
        walk_damage(walk, address, HDF5_GLOBAL_HEAP, "is corrupt: it lacks the signature GCOL");
    return heap;
}

struct global_heap *global_heaps_refer(struct walk *walk, uint64_t address)
{
    if (address == NO_ADDRESS || address == walk->base)
        return NULL; /* an empty value */
    struct global_heap *heap = g_hash_table_lookup(walk->heaps_by_address, ADDRESS_KEY(address));
    if (!heap)
        heap = open_heap(walk, address);
    if (!heap || heap->length == 0)
        return NULL;
    /* Objects are walked one at a time, so only the last can be a repeat. */
    uint64_t object = walk->object;
    GArray *referrers = heap->referrers;
    if (referrers->len == 0 || g_array_index(referrers, uint64_t, referrers->len - 1) != object)
        g_array_append_val(referrers, object);
    return heap;
}

static void index_objects(struct walk *walk, struct global_heap *heap)
{
    heap->objects = g_hash_table_new(NULL, NULL);
    g_autoptr(GBytes) contents = walk_fetch(walk, heap->address, heap->length, HDF5_GLOBAL_HEAP);
    if (!contents)
        return;
    struct bytes from = bytes_after(contents, prefix_size(walk));
    for (;;) {
        uint64_t place = heap->length - from.left;
        struct bytes prefix = take_bytes(&from, prefix_size(walk));
        unsigned index = take_number(&prefix, 2);
        skip(&prefix, 6);
        uint64_t size = take_length(walk, &prefix);
        if (index == 0 || size > from.left || !walk_hold(walk, heap->address, 16))
            return;
        g_hash_table_insert(heap->objects, GUINT_TO_POINTER(index), ADDRESS_KEY(place));
        skip(&from, align8(size));
    }
}

static void scan_sequence(struct walk *walk, const struct datatype *type, struct bytes value)
{
    uint64_t count = take_number(&value, 4);
    struct global_heap *heap = global_heaps_refer(walk, take_address(walk, &value));
    if (!heap || !type->parts)
        return;
    if (!heap->objects)
        index_objects(walk, heap);
    const struct datatype *element = g_ptr_array_index(type->parts, 0);
    uint64_t place =
        (uintptr_t)g_hash_table_lookup(heap->objects, GUINT_TO_POINTER(take_number(&value, 4)));
    if (place == 0)
        return;
    place += prefix_size(walk);
    uint64_t size = MIN(count * element->size, heap->length - place);
    g_autoptr(GBytes) contents =
        walk_spend(walk, heap->address, 64)
            ? walk_fetch(walk, heap->address + place, size, HDF5_GLOBAL_HEAP)
            : NULL;
    if (contents)
        global_heaps_scan(walk, element, bytes_of(contents));
}

static void scan_reference(struct walk *walk, struct bytes value)
{
    unsigned kind = take_number(&value, 1);
    bool is_external = take_number(&value, 1) & REFERENCE_IS_EXTERNAL;
    skip(&value, 4);
    if (kind > REFERENCE_TO_OBJECT || (kind == REFERENCE_TO_OBJECT && is_external))
        global_heaps_refer(walk, take_address(walk, &value));
}

static void scan_element(struct walk *walk, const struct datatype *type, struct bytes value)
{
    if (type->kind == DATATYPE_SEQUENCE) {
        scan_sequence(walk, type, value);
    } else if (type->kind == DATATYPE_REGION) {
        global_heaps_refer(walk, take_address(walk, &value));
    } else if (type->kind == DATATYPE_REFERENCE) {
        scan_reference(walk, value);
    } else if (type->kind == DATATYPE_ARRAY) {
        global_heaps_scan(walk, g_ptr_array_index(type->parts, 0), value);
    } else if (walk_spend(walk, walk->base, type->parts->len)) {
        FOR_EACH_POINTER(const struct datatype, member, type->parts) {
            struct bytes rest = value;
            skip(&rest, member->offset);
            global_heaps_scan(walk, member, take_bytes(&rest, member->size));
        }
    }
}

void global_heaps_scan(struct walk *walk, const struct datatype *type, struct bytes elements)
{
    if (type->kind == DATATYPE_PLAIN)
        return;
    while (elements.left >= type->size && walk_spend(walk, walk->base, 1))
        scan_element(walk, type, take_bytes(&elements, type->size));
}

static bool may_scan(struct walk *walk, const struct filters *filters, uint64_t size)
{
    if (filters_are_known(filters) && size <= LARGEST_SCANNED_CHUNK &&
        size <= walk->options.scan_limit - walk->scanned_bytes) {
        walk->scanned_bytes += size;
        return true;
    }
    if (walk->first_unscanned == LAYOUT_NO_OBJECT)
        walk->first_unscanned = walk->object;
    return false;
}

void global_heaps_scan_stored(struct walk *walk, const struct datatype *type,
                              const struct filters *filters, struct filtered range)
{
    uint64_t file_size = walk->map->file_size;
    if (type->kind == DATATYPE_PLAIN || range.offset > file_size ||
        range.stored_size > file_size - range.offset)
        return; /* mapping the range reports a cut */

    uint64_t step = filters->count ? range.size : divide_up(SCAN_STEP, type->size) * type->size;
    for (uint64_t done = 0; done < range.size; done += step) {
        struct filtered part = range;
        if (filters->count == 0) {
            part.offset += done;
            part.size = part.stored_size = MIN(step, range.size - done);
        }
        if (!may_scan(walk, filters, part.size))
            return;
        g_autoptr(GBytes) elements = filters_fetch(walk, filters, part, "raw data");
        if (!elements)
            return;
        global_heaps_scan(walk, type, bytes_of(elements));
    }
}

/* The deepest object that holds every referrer, or is the only one. */
static uint32_t common_owner(struct layout *layout, const GArray *referrers)
{
    const char *first = layout_name(layout, g_array_index(referrers, uint64_t, 0));
    size_t length = strlen(first);
    for (guint i = 1; i < referrers->len; i++) {
        const char *other = layout_name(layout, g_array_index(referrers, uint64_t, i));
        while (length > 0 &&
               (strncmp(first, other, length) != 0 || (other[length] && other[length] != '/')))
            while (--length > 0 && first[length] != '/')
                continue;
    }
    g_autofree char *owner = length ? g_strndup(first, length) : g_strdup("/");
    return layout_intern(layout, owner);
}

void global_heaps_add_blocks(struct walk *walk)
{
    struct layout *layout = walk->map->layout;
    FOR_EACH_POINTER(const struct global_heap, heap, walk->global_heaps) {
        if (heap->referrers->len == 0)
            continue;
        walk->object = common_owner(layout, heap->referrers);
        walk_add_block(
            walk, (struct layout_block){
                      .offset = heap->address,
                      .length = heap->length,
                      .structure = layout_intern(layout, HDF5_GLOBAL_HEAP),
                      .object = walk->object,
                      .numbers = layout_store_numbers(layout, (uint64_t *)heap->referrers->data,
                                                      heap->referrers->len),
                      .kind = LAYOUT_METADATA,
                      .detail = LAYOUT_DETAIL_REFERRERS,
                  });
    }
    walk->object = LAYOUT_NO_OBJECT;
}

/* Looks at the first bytes, where a heap nearly always is, before the whole window. */
static bool find_heap(struct walk *walk, uint64_t *offset, uint64_t end, uint64_t *length)
{
    const uint64_t sizes[] = {prefix_size(walk), MIN(SEARCH_WINDOW, end - *offset)};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autoptr(GBytes) window = walk_fetch(walk, *offset, sizes[i], HDF5_GLOBAL_HEAP);
        if (!window)
            return false;
        const uint8_t *data = g_bytes_get_data(window, NULL);
        const uint8_t *found = memmem(data, sizes[i], HEAP_START, HEAP_START_SIZE);
        if (found) {
            *length = heap_length(walk, bytes_after(window, found - data));
            *offset += found - data;
            return *length >= SMALLEST_HEAP && *length <= end - *offset;
        }
    }
    return false;
}

void global_heaps_search_gaps(struct walk *walk)
{
    uint32_t unscanned = walk->first_unscanned;
    if (unscanned == LAYOUT_NO_OBJECT)
        return;
    walk_note(
        walk,
        "not all of %s was searched for pointers into global heaps, because of its size or "
        "its filters; heaps may lack referrers. The limits are %s in all, and 64 MiB in a chunk",
        layout_name(walk->map->layout, unscanned), human_size(walk->options.scan_limit).text);

    g_autoptr(GArray) gaps = array_of(struct layout_piece);
    layout_find_gaps(walk->map->layout, 0, MIN(walk->end, walk->map->file_size), gaps);
    FOR_EACH(const struct layout_piece, gap, gaps) {
        uint64_t offset = gap->offset, end = gap->offset + gap->length, length;
        for (; end - offset >= SMALLEST_HEAP && find_heap(walk, &offset, end, &length);
             offset += length)
            walk_add(walk, offset, length, HDF5_GLOBAL_HEAP);
    }
}
