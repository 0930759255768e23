/* Puts a trace's files on one clock and in order, links forked ones, and finds their segments. */
#include "analyzer/trace/store.h"

enum {
    SEGMENT_ALIGNMENT = 4096,
    MOST_PAGES_SEARCHED = 1024, /* for the next segment, after damage */
};

/* Further apart than this, two files of one host name are from other boots or time namespaces. */
static const uint64_t SAME_CLOCK_NS = 60000000000;

static int compare_wall_starts(const void *a, const void *b)
{
    const struct image *first = a, *second = b;
    return COMPARE(first->header.start.realtime_ns, second->header.start.realtime_ns);
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct image *)a)->start_ns, ((const struct image *)b)->start_ns);
}

/*
 * A host's first anchor ties its monotonic clock to the wall clock. Later files reuse that tie, so
 * that a correction of the wall clock during the run cannot reorder one host's events.
 */
static void align_clocks(struct trace *trace)
{
    struct trace_store *store = trace->store;
    g_autoptr(GHashTable) host_by_name = g_hash_table_new(NULL, NULL);
    uint64_t zero_ns = store->images->len ? store_image(store, 0)->header.start.realtime_ns : 0;

    FOR_EACH(struct image, image, store->images) {
        struct trace_clock_anchor anchor = image->header.start;
        const char *name = store_intern(store, image->header.host, TRACE_HOST_SIZE);
        uint64_t elapsed_ns = anchor.realtime_ns - zero_ns;
        if (!g_hash_table_contains(host_by_name, name)) {
            struct trace_host host = {name, (int64_t)zero_ns,
                                      (int64_t)(anchor.monotonic_ns - elapsed_ns),
                                      (int64_t)(anchor.boot_ns - elapsed_ns)};
            g_hash_table_insert(host_by_name, (char *)name, GUINT_TO_POINTER(trace->hosts->len));
            g_array_append_val(trace->hosts, host);
        }
        image->host = GPOINTER_TO_UINT(g_hash_table_lookup(host_by_name, name));

        uint64_t own_shift = elapsed_ns - anchor.monotonic_ns;
        uint64_t host_shift = -(uint64_t)trace_host(trace, image->host)->monotonic_ns;
        bool same_clock = own_shift - host_shift + SAME_CLOCK_NS < 2 * SAME_CLOCK_NS;
        image->clock_shift = same_clock ? host_shift : own_shift;
        image->start_ns = image->last_ns = image_time(image, anchor.monotonic_ns);
    }
}

static void link_parents(struct trace_store *store)
{
    g_autoptr(GHashTable) earlier = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < store->images->len; i++) {
        struct image *image = store_image(store, i);
        const char *parent = image->header.parent_file;
        image->parent = GPOINTER_TO_UINT(g_hash_table_lookup(earlier, parent)) - 1;
        if (*parent && image->parent == TRACE_NONE)
            strings_add(store->faults, "%s, which %s was forked from, is missing", parent,
                        image->name);
        g_hash_table_insert(earlier, (char *)image->name, GUINT_TO_POINTER(i + 1));
    }
}

/* A file starts as one page of the machine that wrote it. */
static bool may_be_one_page(uint64_t size)
{
    return size <= SEGMENT_ALIGNMENT || size == 16 << 10 || size == 64 << 10;
}

static void find_segments(struct trace_store *store, uint32_t index)
{
    struct image *image = store_image(store, index);
    struct trace_segment_header header;
    unsigned misses = 0;
    bool is_blank = true;
    for (uint64_t offset = image->header.header_size;
         offset + sizeof header <= image->size && misses < MOST_PAGES_SEARCHED;) {
        bool was_read = store_read(store, index, &header, sizeof header, offset) == sizeof header;
        if (was_read && header.magic == TRACE_SEGMENT_MAGIC && header.used >= sizeof header &&
            header.used <= header.size && header.size <= image->header.file_size - offset) {
            struct segment segment = {.offset = offset + sizeof header,
                                      .size =
                                          MIN(header.used, image->size - offset) - sizeof header,
                                      .image = index,
                                      .has_notes = header.flags & TRACE_SEGMENT_HAS_NOTES};
            if (is_blank && misses)
                image_note_damage(image, image->header.header_size);
            is_blank = false;
            if (segment.size)
                g_array_append_val(store->segments, segment);
            offset += header.size;
            misses = 0;
            continue;
        }
        /* The first segment is taken before any other, so it can be unused only when alone. */
        is_blank &= was_read && header.magic == 0 && header.used <= sizeof header &&
                    may_be_one_page(image->header.file_size);
        if (!is_blank)
            image_note_damage(image, offset);
        offset = (offset / SEGMENT_ALIGNMENT + 1) * SEGMENT_ALIGNMENT;
        misses++;
    }
}

void images_arrange(struct trace *trace)
{
    struct trace_store *store = trace->store;
    g_array_sort(store->images, compare_wall_starts);
    align_clocks(trace);
    g_array_sort(store->images, compare_starts);
    link_parents(store);
    for (unsigned i = 0; i < store->images->len; i++)
        find_segments(store, i);
}
