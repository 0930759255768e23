#include "analyzer/formats/hdf5/repack/helper/filters.h"

#include "analyzer/formats/hdf5/walk/structures.h"

#include <lzf.h>

enum {
    MOST_PARAMETERS = 256, /* that H5Pget_filter2 gives */
    LZF_SIZE_PARAMETER = 2,
    BITSHUFFLE_OWN_PARAMETERS = 3,
    FILTER_BITSHUFFLE = 32008,
    FILTER_JPEG = 32019,
    FILTER_SZ = 32017,
    FILTER_SZ3 = 32024,
    FILTER_ZFP = 32013,
};

static enum {
    UNSEEN,
    INSTALLED,
    ABSENT,
    STOOD_IN,
} states[H5Z_FILTER_MAX + 1];

struct filter {
    H5Z_filter_t id;
    unsigned flags;
    size_t count;
    unsigned parameters[MOST_PARAMETERS];
    char name[40];
};

static struct filter filter_at(hid_t creation, int index)
{
    struct filter filter = {.count = MOST_PARAMETERS};
    filter.id = must(H5Pget_filter2(creation, index, &filter.flags, &filter.count,
                                    filter.parameters, sizeof filter.name, filter.name, NULL));
    if (filter.count > MOST_PARAMETERS)
        give_up("its filter %d has more than the limit of %d parameters", filter.id,
                MOST_PARAMETERS);
    return filter;
}

static char *name_filter(const struct filter *filter)
{
    return g_strdup_printf("filter %d%s%s%s", filter->id, *filter->name ? " (" : "", filter->name,
                           *filter->name ? ")" : "");
}

/* A result of 0 is a failure, after which libhdf5 stores the chunk as it is. */
static size_t run_lzf(unsigned flags, size_t count, const unsigned *parameters, size_t size,
                      size_t *capacity, void **buffer)
{
    bool expands = flags & H5Z_FLAG_REVERSE;
    size_t room = !expands                     ? size - 1
                  : count > LZF_SIZE_PARAMETER ? MAX(parameters[LZF_SIZE_PARAMETER], size)
                                               : size;
    for (; size > 0 && room > 0;
         room = expands && errno == E2BIG && room < UINT_MAX ? 2 * room : 0) {
        room = MIN(room, UINT_MAX);
        void *output = H5allocate_memory(room, false);
        if (!output)
            break;
        size_t made = (expands ? lzf_decompress : lzf_compress)(*buffer, size, output, room);
        int cause = errno;
        H5free_memory(made ? *buffer : output);
        errno = cause;
        if (made) {
            *buffer = output;
            *capacity = room;
            return made;
        }
    }
    return 0;
}

/* If it only failed, libhdf5 would store the chunk unfiltered and say nothing. */
static size_t run_stand_in(UNUSED unsigned flags, UNUSED size_t count,
                           UNUSED const unsigned *parameters, UNUSED size_t size,
                           UNUSED size_t *capacity, UNUSED void **buffer)
{
    quit("%s: libhdf5 needs a filter that is not loaded", current_subject());
}

static void add_filter(H5Z_filter_t id, H5Z_func_t run)
{
    must(H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, id, true, true, .filter = run}));
}

char *missing_filter(hid_t creation, bool encodes)
{
    for (int i = 0; i < must(H5Pget_nfilters(creation)); i++) {
        struct filter filter = filter_at(creation, i);
        if (states[filter.id] == UNSEEN && filter.id == HDF5_FILTER_LZF)
            add_filter(filter.id, run_lzf);
        if (states[filter.id] == UNSEEN)
            states[filter.id] = H5Zfilter_avail(filter.id) > 0 ? INSTALLED : ABSENT;
        unsigned abilities = 0;
        if (states[filter.id] != INSTALLED ||
            (encodes && (H5Zget_filter_info(filter.id, &abilities) < 0 ||
                         !(abilities & H5Z_FILTER_CONFIG_ENCODE_ENABLED))))
            return name_filter(&filter);
    }
    return NULL;
}

char *lossy_filter(hid_t creation, hid_t type)
{
    for (int i = 0; i < must(H5Pget_nfilters(creation)); i++) {
        struct filter filter = filter_at(creation, i);
        H5Z_filter_t id = filter.id;
        if (id == FILTER_JPEG || id == FILTER_SZ || id == FILTER_SZ3 || id == FILTER_ZFP ||
            (id == H5Z_FILTER_SCALEOFFSET && H5Tget_class(type) == H5T_FLOAT))
            return name_filter(&filter);
    }
    return NULL;
}

void prepare_filters(hid_t creation, uint64_t new_chunk_bytes)
{
    for (int i = 0; i < must(H5Pget_nfilters(creation)); i++) {
        struct filter filter = filter_at(creation, i);
        H5Z_filter_t id = filter.id;
        if (id >= H5Z_FILTER_RESERVED && (states[id] == UNSEEN || states[id] == ABSENT)) {
            add_filter(id, run_stand_in);
            states[id] = STOOD_IN;
        } else if (id == HDF5_FILTER_LZF && new_chunk_bytes && filter.count > LZF_SIZE_PARAMETER) {
            filter.parameters[LZF_SIZE_PARAMETER] = new_chunk_bytes;
            must(H5Pmodify_filter(creation, id, filter.flags, filter.count, filter.parameters));
        } else if (id == FILTER_BITSHUFFLE && states[id] == INSTALLED &&
                   filter.count >= BITSHUFFLE_OWN_PARAMETERS) {
            /* Its plugin puts those in front of whatever it is given. */
            must(H5Pmodify_filter(creation, id, filter.flags,
                                  filter.count - BITSHUFFLE_OWN_PARAMETERS,
                                  filter.parameters + BITSHUFFLE_OWN_PARAMETERS));
        }
    }
}

void copy_filters(hid_t from, hid_t to)
{
    for (int i = 0; i < must(H5Pget_nfilters(from)); i++) {
        struct filter filter = filter_at(from, i);
        must(H5Pset_filter(to, filter.id, filter.flags, filter.count, filter.parameters));
    }
}

char *name_filters(hid_t creation)
{
    GString *names = g_string_new(NULL);
    for (int i = 0; i < must(H5Pget_nfilters(creation)); i++) {
        struct filter filter = filter_at(creation, i);
        g_autofree char *name = name_filter(&filter);
        g_string_append_printf(names, "%s%s", i ? ", " : "", name);
    }
    return g_string_free(names->len ? names : g_string_append(names, "no filter"), false);
}

enum filter_likeness compare_filters(hid_t creation, hid_t other)
{
    int count = must(H5Pget_nfilters(creation));
    enum filter_likeness likeness = count == H5Pget_nfilters(other) ? FILTERS_SAME : FILTERS_DIFFER;
    for (int i = 0; i < count && likeness != FILTERS_DIFFER; i++) {
        struct filter a = filter_at(creation, i), b = filter_at(other, i);
        /* libhdf5's own filters work theirs out anew, and not as every version did. */
        if (a.id != b.id || (a.id >= H5Z_FILTER_RESERVED && a.count != b.count))
            likeness = FILTERS_DIFFER;
        else if (a.count != b.count || memcmp(a.parameters, b.parameters, sizeof a.parameters) != 0)
            likeness = FILTERS_ALIKE;
    }
    return likeness;
}
