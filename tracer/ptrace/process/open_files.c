#include "tracer/ptrace/process/stay.h"

#include <stdio.h>

enum {
    PROC_PATH_SIZE = 64,
    KEPT_INFO_FILES = 64,
};

struct opening *opening_new(const struct stat *status, const char *path)
{
    struct opening *opening = g_rc_box_new0(struct opening);
    opening->status = *status;
    opening->path = g_strdup(path);
    opening->is_runtime = path && path_is_runtime(path);
    return opening;
}

static void clear_opening(void *opening)
{
    g_free(((struct opening *)opening)->path);
}

void opening_release(struct opening *opening)
{
    g_rc_box_release_full(opening, clear_opening);
}

uint32_t opening_id(struct opening *opening, struct task *task)
{
    if (opening->id_space != task->space->serial) {
        opening->id = file_define(task_stream(task), &opening->status, opening->path);
        opening->id_space = task->space->serial;
    }
    return opening->id;
}

GHashTable *open_files_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)opening_release);
}

bool descriptor_status(pid_t tid, int fd, struct stat *status)
{
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, fd);
    return stat(path, status) == 0;
}

struct opening *open_files_find_any(struct task *task, int fd)
{
    struct opening *opening = g_hash_table_lookup(task->files, GINT_TO_POINTER(fd));
    if (opening)
        return opening;
    struct stat status;
    if (!descriptor_status(task->tid, fd, &status)) {
        if (errno == EACCES || errno == EPERM)
            task_admit_gap(task, TRACE_GAP_OTHER,
                           "a process hid its descriptors from the tracer, so its reads are "
                           "missing; record as root");
        return NULL;
    }
    char path[PATH_MAX];
    bool is_traced = file_is_traced(&status);
    if (is_traced)
        file_resolve_path(task->tid, fd, &status, path);
    opening = opening_new(&status, is_traced && *path == '/' ? path : NULL);
    g_hash_table_insert(task->files, GINT_TO_POINTER(fd), opening);
    return opening;
}

struct opening *open_files_find(struct task *task, int fd)
{
    struct opening *opening = open_files_find_any(task, fd);
    return opening && opening->path ? opening : NULL;
}

static gboolean is_within(void *fd, UNUSED void *opening, void *bounds)
{
    const unsigned *range = bounds;
    return GPOINTER_TO_UINT(fd) >= range[0] && GPOINTER_TO_UINT(fd) <= range[1];
}

void open_files_forget(GHashTable *files, unsigned first, unsigned last)
{
    stays_forget_files(files, first, last);
    if (first == last)
        g_hash_table_remove(files, GUINT_TO_POINTER(first));
    else
        g_hash_table_foreach_remove(files, is_within, (unsigned[]){first, last});
}

void open_files_duplicate(struct task *task, int from, int to)
{
    struct opening *opening = open_files_find_any(task, from);
    stays_forget_files(task->files, to, to);
    if (opening)
        g_hash_table_insert(task->files, GINT_TO_POINTER(to), g_rc_box_acquire(opening));
    open_files_check(task, to); /* another thread may have been quicker */
}

void open_files_check(struct task *task, int fd)
{
    struct opening *opening = g_hash_table_lookup(task->files, GINT_TO_POINTER(fd));
    struct stat now;
    if (opening && (!descriptor_status(task->tid, fd, &now) ||
                    now.st_ino != opening->status.st_ino || now.st_dev != opening->status.st_dev))
        open_files_forget(task->files, fd, fd);
}

/*
 * Reading such a file again gives the current values, in a third of the time that opening it takes.
 * A duplicate of the descriptor would be quicker still, but would keep the program's locks held.
 */
static ssize_t read_info(pid_t tid, int fd, char *text, size_t size)
{
    static struct {
        pid_t tid;
        int fd, info;
    } kept[KEPT_INFO_FILES];
    size_t slot = ((size_t)tid * 7 + fd) % KEPT_INFO_FILES;
    ssize_t count = -1;
    if (kept[slot].tid == tid && kept[slot].fd == fd &&
        (count = pread(kept[slot].info, text, size, 0)) > 0)
        return count;

    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/fdinfo/%d", tid, fd);
    int info = open(path, O_RDONLY | O_CLOEXEC);
    if (info < 0)
        return count;
    if (kept[slot].tid)
        close(kept[slot].info);
    kept[slot].tid = tid;
    kept[slot].fd = fd;
    kept[slot].info = info;
    return pread(info, text, size, 0);
}

bool descriptor_state(pid_t tid, int fd, uint64_t *position, int *access_mode)
{
    static const char POSITION[] = "pos:", FLAGS[] = "\nflags:";
    char text[64] = {0}, *rest;
    if (read_info(tid, fd, text, sizeof text - 1) <= 0 || !g_str_has_prefix(text, POSITION))
        return false;
    uint64_t number = strtoull(text + strlen(POSITION), &rest, 10);
    if (!g_str_has_prefix(rest, FLAGS))
        return false;
    if (position)
        *position = number;
    if (access_mode)
        *access_mode = strtol(rest + strlen(FLAGS), NULL, 8) & O_ACCMODE;
    return true;
}
