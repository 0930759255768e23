/* Tells which of a trace's files are still being written. */
#include "analyzer/trace/store.h"
#include "common/clock.h"
#include "common/settings.h"
#include "common/text.h"

/* From an exec to the shim's first file. Later, the pid may be another process's. */
static const uint64_t LONGEST_START_NS = 60000000000;

static const int MOST_LISTINGS = 8;

static bool is_folder(const char *path, int folder)
{
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(folder, &opened) == 0 &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

/* In the middle of an exec a process has a program and no environment; a dead one has neither. */
static bool records_into(uint32_t pid, int folder)
{
    g_autofree char *process = g_strdup_printf("/proc/%u", pid), *variables = NULL;
    g_autofree char *environment = g_build_filename(process, "environ", NULL);
    g_autofree char *program = g_build_filename(process, "exe", NULL);
    gsize size = 0;
    if (!g_file_get_contents(environment, &variables, &size, NULL))
        return false;
    for (const char *at = variables, *path; at < variables + size; at += strlen(at) + 1)
        if ((path = text_after(at, ENV_OUTPUT "=")))
            return is_folder(path, folder);
    return !size && access(program, F_OK) == 0;
}

static bool is_on_this_host(const struct trace_file_header *header)
{
    g_assert(header);
    return strncmp(header->host, g_get_host_name(), TRACE_HOST_SIZE) == 0;
}

uint32_t writer_of(int folder, int fd, const struct trace_file_header *header)
{
    uint64_t now_ns = clock_anchor_now().realtime_ns - header->start.realtime_ns +
                      header->start.monotonic_ns; /* on the file's own clock */
    if (header->deadline_ns && now_ns >= header->deadline_ns)
        return 0;
    struct flock lock = {.l_type = F_RDLCK, .l_start = TRACE_LOCKED_BYTE, .l_len = 1};
    bool has_locks = fcntl(fd, F_OFD_GETLK, &lock) == 0;
    if (has_locks && lock.l_type != F_UNLCK)
        return header->pid;
    if (!is_on_this_host(header))
        return 0;
    if (!has_locks && records_into(header->pid, folder))
        return header->pid;

    /* The header may have been read before the exec that dropped the lock. */
    struct trace_file_header latest;
    if (pread(fd, &latest, sizeof latest, 0) != sizeof latest ||
        now_ns >= latest.last_exec_ns + LONGEST_START_NS)
        return 0;
    for (uint32_t i = 0; i < MIN(latest.exec_count, TRACE_EXECS_KEPT); i++)
        if (records_into(latest.exec_pids[i], folder))
            return latest.exec_pids[i];
    return 0;
}

static bool has_ended(const struct image *image)
{
    return image->exit.known && image->exit.ending != TRACE_END_EXEC;
}

/* A parent's file may be held for its descendants' sake, so the latest file names the best. */
uint32_t writers_find_running(const struct trace_store *store)
{
    uint32_t pid = 0;
    FOR_EACH(const struct image, image, store->images) {
        bool is_past_end = has_ended(image) && image->running_pid == image->header.pid;
        if (image->running_pid && !image_is_recorder(image) && !(pid && is_past_end))
            pid = image->running_pid;
    }
    return pid;
}

/* Of this survivor, and of those that started after its `record` had gone. */
static uint32_t find_without_end(const struct trace_store *store, struct survivor survivor)
{
    const struct image *recorder = store_image(store, survivor.recorder);
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    g_hash_table_add(open, GUINT_TO_POINTER(survivor.pid));
    FOR_EACH(const struct image, image, store->images) {
        if (image->header.origin != recorder->header.origin)
            continue;
        if (has_ended(image))
            g_hash_table_remove(open, GUINT_TO_POINTER(image->header.pid));
        else if (image->start_ns > recorder->last_ns)
            g_hash_table_add(open, GUINT_TO_POINTER(image->header.pid));
    }
    g_autoptr(GList) pids = g_hash_table_get_keys(open);
    return pids ? GPOINTER_TO_UINT(pids->data) : 0;
}

/* Where it was recorded, a survivor that holds no lock is dead, even if it left no end. */
uint32_t writers_find_unsettled(const struct trace_store *store)
{
    struct stat folder = {0};
    fstat(store->folder, &folder);
    uint32_t pid = 0;
    for (unsigned i = 0; i < store->survivors->len && !pid; i++) {
        struct survivor survivor = g_array_index(store->survivors, struct survivor, i);
        if (survivor.folder_inode != folder.st_ino ||
            !is_on_this_host(&store_image(store, survivor.recorder)->header))
            pid = find_without_end(store, survivor);
    }
    return pid;
}

static void add_writer(GArray *writers, int folder, const char *name, uint64_t origin)
{
    struct trace_writer_state state = {0};
    int fd = openat(folder, name, READ_FLAGS);
    if (fd < 0)
        return;
    if (pread(fd, &state.header, sizeof state.header, 0) == sizeof state.header &&
        memcmp(state.header.magic, TRACE_FILE_MAGIC, sizeof state.header.magic) == 0 &&
        (!origin || state.header.origin == origin)) {
        state.header.host[TRACE_HOST_SIZE - 1] = '\0';
        state.running_pid = writer_of(folder, fd, &state.header);
        if (state.running_pid || state.header.role == TRACE_ROLE_RECORDER)
            g_array_append_val(writers, state);
    }
    close(fd);
}

GArray *trace_find_writers(const char *path, uint64_t origin)
{
    GArray *writers = array_of(struct trace_writer_state);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *prefix = origin ? g_get_host_name() : "";
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* A process may hand over to a child, and end, between a listing and the look at its file. */
    for (unsigned pass = 0, known = 1; pass < MOST_LISTINGS && known != g_hash_table_size(seen);
         pass++) {
        known = g_hash_table_size(seen);
        g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
        for (const char *name; listing && (name = g_dir_read_name(listing));)
            if (is_event_file(name) && g_str_has_prefix(name, prefix) &&
                g_hash_table_add(seen, g_strdup(name)))
                add_writer(writers, folder, name, origin);
    }
    close(folder);
    return writers;
}
