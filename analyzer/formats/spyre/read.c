/*
 * Copies a file that is being rewritten. It is read rather than mapped, since a mapping of a file
 * that gets cut raises SIGBUS, and opened anew each time, since it may be replaced.
 */
#include "analyzer/formats/spyre/snapshot.h"

/* A fault that has not changed for this long is not a write in progress. */
#define SETTLED_US 300000

enum {
    QUICK_ATTEMPTS = 20,
    LONGEST_PAUSE_US = 500,
};

/* Asks for a byte more than there was, so that growth shows. */
static bool read_whole(const struct regular_file *file, GByteArray *copy, GError **error)
{
    g_byte_array_set_size(copy, file->size + 1);
    g_byte_array_set_size(copy, read_at(file->descriptor, copy->data, copy->len, 0));
    return copy->len > file->size || errno == ENODATA ||
           spyre_refuse(error, SPYRE_UNREADABLE, "%s", g_strerror(errno));
}

/* Two equal copies mean that no sequence number, and nothing else, changed in between. */
static bool copy_twice(const char *path, GByteArray *copy, GError **error)
{
    g_auto(RegularFile) file = regular_file_open(path, NULL);
    if (file.refused_as)
        return spyre_refuse(error, SPYRE_UNREADABLE, "%s",
                            g_file_test(path, G_FILE_TEST_IS_DIR) ? g_strerror(EISDIR)
                                                                  : "not a regular file");
    if (file.descriptor < 0)
        return spyre_refuse(error, errno == ENOENT ? SPYRE_MISSING : SPYRE_UNREADABLE, "%s",
                            g_strerror(errno));
    if (file.size > SPYRE_SIZE_LIMIT)
        return spyre_refuse(error, SPYRE_UNREADABLE,
                            "not a Spyre metric file: it is larger than the limit of %d MiB",
                            SPYRE_SIZE_LIMIT >> 20);
    g_autoptr(GByteArray) again = g_byte_array_new();
    if (!read_whole(&file, copy, error) || !read_whole(&file, again, error))
        return false;
    return (copy->len <= file.size && copy->len == again->len &&
            memcmp(copy->data, again->data, copy->len) == 0) ||
           spyre_refuse(error, SPYRE_UPDATING, "it kept changing while it was being read");
}

/* A new file can look old for a moment, before its writer has put the magic in. */
static struct spyre_snapshot *read_old(const char *path, const struct spyre_types *types,
                                       double patience_seconds, GError **fault)
{
    g_autoptr(SpyreSnapshot) snapshot = spyre_ask_library(path, types, patience_seconds, fault);
    g_auto(RegularFile) file = regular_file_open(path, NULL);
    uint32_t magic;
    if (!snapshot || file.descriptor < 0 ||
        read_at(file.descriptor, &magic, sizeof magic, 0) < sizeof magic || magic != 0)
        return NULL;
    snapshot->updated_ms = file.modified_ns / 1000000;
    return g_steal_pointer(&snapshot);
}

struct spyre_snapshot *spyre_read(const char *path, const struct spyre_types *types,
                                  double patience_seconds, GError **error)
{
    g_autoptr(GByteArray) copy = g_byte_array_new();
    g_autofree char *last_fault = NULL;
    int64_t start_us = g_get_monotonic_time(), changed_us = start_us;
    for (unsigned attempts = 1;; attempts++) {
        g_autoptr(GError) fault = NULL;
        struct spyre_snapshot *snapshot = copy_twice(path, copy, &fault)
                                              ? spyre_decode(copy->data, copy->len, types, &fault)
                                              : NULL;
        if (snapshot)
            return snapshot;
        int64_t now_us = g_get_monotonic_time();
        bool is_old = fault->code == SPYRE_OLD_FORMAT ||
                      (fault->code == SPYRE_BLANK && now_us - start_us > SETTLED_US);
        if (is_old && (snapshot = read_old(path, types, patience_seconds, &fault)))
            return snapshot;
        now_us = g_get_monotonic_time();
        if (fault->code == SPYRE_UPDATING || g_strcmp0(fault->message, last_fault) != 0) {
            changed_us = now_us;
            g_free(last_fault);
            last_fault = g_strdup(fault->message);
        }
        if (fault->code == SPYRE_UNREADABLE || fault->code == SPYRE_UNKNOWN_VERSION ||
            now_us - changed_us > SETTLED_US ||
            (double)(now_us - start_us) >= patience_seconds * G_USEC_PER_SEC) {
            g_propagate_prefixed_error(error, g_steal_pointer(&fault), "%s: ", path);
            return NULL;
        }
        /* Random pauses cannot fall into step with the writer. */
        if (attempts > QUICK_ATTEMPTS)
            g_usleep(g_random_int_range(1, LONGEST_PAUSE_US));
    }
}
