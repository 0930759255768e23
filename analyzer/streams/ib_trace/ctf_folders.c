#include "analyzer/streams/ib_trace/reading.h"

#include "analyzer/base/regular_file.h"

#include <dirent.h>

#define INDEX_MAGIC 0xc1f1dcc1U
#define METADATA_MAGIC 0x75d11d57U

static const int DEEPEST_FOLDER = 16;

/* LTTng's index/NAME.idx, in big-endian: a header, then an entry for each packet. */
struct index_header {
    uint32_t magic, major, minor, entry_size;
};

struct index_entry {
    uint64_t offset, packet_bits;
};

/* Starts each packet of a metadata file that is not plain text, in the trace's byte order. */
struct metadata_header {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t checksum, content_bits, packet_bits;
};

/* libbabeltrace2 2.0 never returns from a metadata packet that passes the end of its file. */
static bool check_metadata_is_whole(const char *path, GError **error)
{
    g_auto(RegularFile) file = regular_file_open(path, error);
    if (file.descriptor < 0)
        return false;
    off_t size = (off_t)file.size, offset = 0;
    bool whole = size > 0;
    struct metadata_header header;
    while (whole && pread(file.descriptor, &header, sizeof header, offset) == sizeof header) {
        bool is_swapped = header.magic == GUINT32_SWAP_LE_BE(METADATA_MAGIC);
        if (header.magic != METADATA_MAGIC && !is_swapped)
            break;
        off_t content =
            (is_swapped ? GUINT32_SWAP_LE_BE(header.content_bits) : header.content_bits) / 8;
        off_t packet =
            (is_swapped ? GUINT32_SWAP_LE_BE(header.packet_bits) : header.packet_bits) / 8;
        whole = content > (off_t)sizeof header && content <= packet && content <= size - offset;
        offset += packet;
    }
    return whole || fail(error, "%s: the CTF metadata is cut short or damaged", path);
}

/* Where the index says that its stream ends, or 0 if it says nothing. */
static uint64_t indexed_size(const char *path)
{
    g_auto(RegularFile) file = regular_file_open(path, NULL);
    struct index_header header;
    struct index_entry last;
    if (pread(file.descriptor, &header, sizeof header, 0) != sizeof header ||
        GUINT32_FROM_BE(header.magic) != INDEX_MAGIC || header.entry_size == 0)
        return 0;
    uint64_t entry_size = GUINT32_FROM_BE(header.entry_size);
    uint64_t entries = (file.size - sizeof header) / entry_size;
    if (entries == 0 || pread(file.descriptor, &last, sizeof last,
                              sizeof header + (entries - 1) * entry_size) != sizeof last)
        return 0;
    return GUINT64_FROM_BE(last.offset) + GUINT64_FROM_BE(last.packet_bits) / 8;
}

/* babeltrace2 says nothing of a stream that was cut between two packets. */
static bool check_streams_are_whole(const char *trace, GError **error)
{
    g_autofree char *index_folder = g_build_filename(trace, "index", NULL);
    g_autoptr(GDir) indexes = g_dir_open(index_folder, 0, NULL);
    for (const char *name; indexes && (name = g_dir_read_name(indexes));) {
        if (!g_str_has_suffix(name, ".idx"))
            continue;
        g_autofree char *index = g_build_filename(index_folder, name, NULL);
        g_autofree char *stream =
            g_strdup_printf("%s/%.*s", trace, (int)(strlen(name) - strlen(".idx")), name);
        uint64_t expected = indexed_size(index);
        struct stat status;
        if (stat(stream, &status) != 0) {
            if (expected > 0)
                print_warning("%s: is in the index but missing, and its events with it", stream);
        } else if ((uint64_t)status.st_size < expected) {
            return fail(error,
                        "%s: the CTF stream is cut short: it has %" PRIu64 " of %" PRIu64 " bytes",
                        stream, (uint64_t)status.st_size, expected);
        }
    }
    return true;
}

static bool search(const char *folder, int depth, GPtrArray *traces, GError **error)
{
    g_autofree char *metadata = g_build_filename(folder, "metadata", NULL);
    if (g_file_test(metadata, G_FILE_TEST_IS_REGULAR)) {
        g_ptr_array_add(traces, g_strdup(folder));
        return check_metadata_is_whole(metadata, error) && check_streams_are_whole(folder, error);
    }
    DIR *entries = opendir(folder);
    if (!entries)
        return fail_errno(error, folder);
    bool ok = true;
    for (struct dirent *entry; ok && (entry = readdir(entries));) {
        g_autofree char *child = g_build_filename(folder, entry->d_name, NULL);
        struct stat status;
        if (entry->d_name[0] == '.' || lstat(child, &status) != 0 || !S_ISDIR(status.st_mode))
            continue;
        if (depth < DEEPEST_FOLDER)
            ok = search(child, depth + 1, traces, error);
        else
            print_warning("%s: is not searched, being deeper than the limit of %d folders", child,
                          DEEPEST_FOLDER);
    }
    closedir(entries);
    return ok;
}

GPtrArray *ctf_find_traces(const char *root, GError **error)
{
    g_autoptr(GPtrArray) traces = pointers_freed_by(g_free);
    if (!search(root, 0, traces, error))
        return NULL;
    if (traces->len == 0)
        return fail_null(
            error, "%s: holds no CTF trace: there is no metadata file in it or below it", root);
    g_ptr_array_sort(traces, compare_texts);
    return g_steal_pointer(&traces);
}
