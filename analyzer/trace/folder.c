/* The folder: its manifest, its files' headers, and reading from those files. */
#include "analyzer/base/regular_file.h"
#include "analyzer/trace/store.h"
#include "common/writer/writer.h"

#include <dirent.h>

size_t store_read(struct trace_store *store, uint32_t image, void *buffer, size_t size,
                  uint64_t offset)
{
    __auto_type slot = &store->open_files[image % OPEN_FILES];
    if (slot->fd >= 0 && slot->image != image) {
        close(slot->fd);
        slot->fd = -1;
    }
    if (slot->fd < 0)
        slot->fd = openat(store->folder, store_image(store, image)->name, READ_FLAGS);
    slot->image = image;
    return slot->fd < 0 ? 0 : read_at(slot->fd, buffer, size, offset);
}

static bool refuse_version(const char *path, uint64_t version, GError **error)
{
    return fail(error,
                "%s: the trace has format version %" PRIu64 ", newer than version %d, which this "
                "readscope reads; upgrade readscope",
                path, version, TRACE_VERSION);
}

static bool read_manifest(struct trace *trace, uint64_t *stamp, GHashTable **listed, GError **error)
{
    int fd = openat(trace->store->folder, TRACE_MANIFEST_NAME, READ_FLAGS);
    if (fd < 0 && errno == ENOENT)
        return fail(error, "%s: not a trace: the folder has no file named '%s'", trace->path,
                    TRACE_MANIFEST_NAME);
    if (fd < 0)
        return fail(error, "%s/%s: %s", trace->path, TRACE_MANIFEST_NAME, strerror(errno));
    char text[1024] = "";
    size_t size = read_at(fd, text, sizeof text - 1, 0);
    *stamp = trace_manifest_stamp(text);
    *listed = roster_read(*stamp ? fd : -1);
    close(fd);

    uint64_t version = 0;
    const char *rest = text_after(text, TRACE_MANIFEST_PREFIX);
    if (rest)
        rest = text_parse_number(rest, &version);
    if (rest && version > TRACE_VERSION)
        return refuse_version(trace->path, version, error);
    bool starts_well = (rest && version > 0) ||
                       (size == strlen(text) && g_str_has_prefix(TRACE_MANIFEST_PREFIX, text));
    if (!starts_well)
        return fail(error, "%s: not a trace, or a damaged one: its %s does not start with '%s%d'",
                    trace->path, TRACE_MANIFEST_NAME, TRACE_MANIFEST_PREFIX, TRACE_VERSION);
    char *id = rest ? strstr(rest, "\nid ") : NULL;
    char *end = id ? strchr(id + 1, '\n') : NULL;
    if (!end) {
        g_ptr_array_add(trace->store->faults, g_strdup("the " TRACE_MANIFEST_NAME " is cut short"));
        return true;
    }
    *end = '\0';
    /* Only `record` draws an id at random. */
    trace->store->needs_recorder = g_uuid_string_is_valid(g_strchomp(id + strlen("\nid ")));
    return true;
}

enum header_state {
    HEADER_GOOD,
    HEADER_CUT,
    HEADER_BAD,
    HEADER_NEWER,
};

static enum header_state judge_header(const struct trace_file_header *header, size_t size)
{
    if (memcmp(header->magic, TRACE_FILE_MAGIC, MIN(size, sizeof header->magic)) != 0)
        return HEADER_BAD;
    if (header->version > TRACE_VERSION)
        return HEADER_NEWER;
    if (size < sizeof *header)
        return HEADER_CUT;
    bool sound = header->version > 0 && header->header_size >= sizeof *header &&
                 header->header_size < header->file_size && header->role >= TRACE_ROLE_PRELOAD &&
                 header->role <= TRACE_ROLE_RECORDER;
    return sound ? HEADER_GOOD : HEADER_BAD;
}

/* Sets *fault to why the file is of no use, unless it is HEADER_GOOD or HEADER_NEWER. */
static enum header_state read_header(int folder, struct image *image, char **fault)
{
    int fd = openat(folder, image->name, READ_FLAGS);
    if (fd < 0) {
        *fault = g_strdup_printf("%s cannot be read: %s", image->name, strerror(errno));
        return HEADER_BAD;
    }
    /* Asked first, so that the header of a file whose writer has gone is its last. */
    if (read_at(fd, &image->header, sizeof image->header, 0) == sizeof image->header)
        image->running_pid = writer_of(folder, fd, &image->header);
    /* In a file that is still growing, the size on disk runs ahead of the header's. */
    size_t size = read_at(fd, &image->header, sizeof image->header, 0);
    struct stat status;
    bool is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    close(fd);

    enum header_state state = is_file ? judge_header(&image->header, size) : HEADER_BAD;
    if (state == HEADER_CUT || state == HEADER_BAD)
        *fault = g_strdup_printf("%s %s", image->name,
                                 state == HEADER_CUT ? "is cut short inside its header"
                                                     : "has a damaged header");
    image->size = is_file ? MIN((uint64_t)status.st_size, image->header.file_size) : 0;
    image->is_cut = image->size < image->header.file_size;
    image->header.host[TRACE_HOST_SIZE - 1] = '\0';
    image->header.parent_file[TRACE_NAME_SIZE - 1] = '\0';
    return state;
}

/* Names that start with a dot are what copying tools leave behind. */
bool is_event_file(const char *name)
{
    return name[0] != '.' && g_str_has_suffix(name, TRACE_FILE_SUFFIX);
}

uint32_t trace_count_files(const char *path)
{
    uint32_t count = 0;
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        count += is_event_file(name);
    return count;
}

static GPtrArray *list_event_files(struct trace *trace, GError **error)
{
    DIR *listing = opendir(trace->path);
    if (!listing) {
        fail_errno(error, trace->path);
        return NULL;
    }
    GPtrArray *names = g_ptr_array_new();
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (is_event_file(entry->d_name))
            g_ptr_array_add(names, g_string_chunk_insert(trace->store->strings, entry->d_name));
    closedir(listing);
    g_ptr_array_sort(names, compare_texts);
    return names;
}

bool folder_load(struct trace *trace, GError **error)
{
    struct trace_store *store = trace->store;
    store->folder = open(trace->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->folder < 0 && errno == ENOTDIR)
        return fail(error, "%s: not a trace: a trace is a folder that 'readscope record' makes",
                    trace->path);
    if (store->folder < 0)
        return fail_errno(error, trace->path);
    uint64_t stamp = 0;
    g_autoptr(GHashTable) listed = NULL;
    if (!read_manifest(trace, &stamp, &listed, error))
        return false;
    g_autoptr(GPtrArray) names = list_event_files(trace, error);
    if (!names)
        return false;

    store->files_found = names->len;
    unsigned bad = 0;
    char *fault = NULL;
    for (unsigned i = 0; i < names->len; i++) {
        struct image image = {.name = names->pdata[i], .command = "", .program = ""};
        enum header_state state = read_header(store->folder, &image, &fault);
        if (state == HEADER_NEWER)
            return refuse_version(trace->path, image.header.version, error);
        if (state == HEADER_GOOD)
            g_array_append_val(store->images, image);
        else
            g_ptr_array_add(store->faults, fault);
        bad += state == HEADER_BAD;
        g_hash_table_remove(listed, image.name);
    }
    if (bad && bad == names->len)
        return fail(error, "%s: the trace is damaged or unreadable: %s", trace->path, fault);
    roster_check(store, stamp, listed);
    for (unsigned i = 0; i < store->images->len; i++)
        store_image(store, i)->definitions = array_of(struct definition);
    return true;
}
