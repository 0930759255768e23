/* Puts mappings of data files behind guards. */
#include "common/files.h"
#include "common/raw_memory.h"
#include "tracer/ptrace/loads/guarded.h"
#include "tracer/ptrace/loads/mappings.h"
#include "tracer/ptrace/proc.h"
#include "tracer/ptrace/process/inject.h"
#include "tracer/ptrace/process/open_files.h"
#include "tracer/ptrace/process/tracee.h"

#include <errno.h>
#include <sys/resource.h>

enum {
    /* Each takes one more of the process's mappings, of which it has 65,530. */
    MOST_GUARDS = 16384
};

static bool has_room(struct task *task)
{
    const struct space *space = task->space;
    /* At the limit itself, the kernel would refuse to move the bytes back. */
    if (space->guarded && space->guarded->table.count >= MOST_GUARDS)
        guarded_give_way(task);
    return !space->refuses_guards && guarded_start(task) &&
           guard_table_reserve(&space->guarded->table, 2);
}

void mappings_retry_with_room(struct task *task)
{
    long number = task->call.number;
    struct rlimit limit;
    if ((number != SYS_mmap && number != SYS_mremap) || stop_result(&task->registers) != -ENOMEM ||
        !guarded_overlaps(task, 0, UINTPTR_MAX) ||
        (number == SYS_mremap && !(task->call.arguments[3] & MREMAP_MAYMOVE)) ||
        prlimit(task->process->pid, RLIMIT_AS, NULL, &limit) != 0 ||
        limit.rlim_cur == RLIM_INFINITY)
        return;
    guarded_give_way(task);
    tracee_repeat_call(task);
}

static void add_guard(struct task *task, const struct proc_mapping *mapping, uintptr_t real,
                      struct mapped_file *file)
{
    int protection = mapping->protection & (PROT_READ | PROT_WRITE);
    guarded_add_file(task->space->guarded, file);
    guard_table_put(&task->space->guarded->table,
                    (struct guard){.start = mapping->start,
                                   .end = mapping->end,
                                   .displacement = real - mapping->start,
                                   .offset = mapping->offset,
                                   .source = file,
                                   .protection = protection ? protection | PROT_READ : PROT_NONE,
                                   .flags = mapping->is_shared ? GUARD_SHARED : 0});
}

/* Returns the second mapping, or -errno with the first as it was. */
static long map_again(struct task *task, uintptr_t start, size_t size)
{
    const long *arguments = task->call.arguments;
    long flags = arguments[3] & ~(MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT);
    if (flags & MAP_LOCKED)
        inject_call(task, SYS_munlock, start, size);
    long real =
        inject_call(task, SYS_mmap, 0, size, arguments[2], flags, arguments[4], arguments[5]);
    long closed = raw_failed(real) ? real : inject_call(task, SYS_mprotect, start, size, PROT_NONE);
    if (closed != 0 && !raw_failed(real))
        inject_call(task, SYS_munmap, real, size);
    return closed == 0 ? real : closed;
}

void mappings_guard_new(struct task *task, struct opening *opening, uintptr_t start)
{
    const long *arguments = task->call.arguments;
    const struct proc_mapping mapping = {.start = start,
                                         .end = start + page_up(arguments[1]),
                                         .offset = arguments[5],
                                         .protection = arguments[2],
                                         .is_shared = (arguments[3] & MAP_TYPE) != MAP_PRIVATE};
    g_autofree char *route = g_strdup_printf("/proc/%d/fd/%d", task->tid, (int)arguments[4]);
    long real = has_room(task) ? map_again(task, start, mapping.end - start) : -1;
    if (!raw_failed(real))
        add_guard(task, &mapping, real, mapped_file_new(opening, route, true));
    else if (!task->lost)
        task_admit_gap(task, TRACE_GAP_UNGUARDED_MAPPING, opening->path);
}

/* There is no descriptor to map again, so a private mapping moves, and leaves a blank behind. */
static long move_aside(struct task *task, const struct proc_mapping *mapping)
{
    const long blank = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    size_t size = mapping->end - mapping->start;
    long real = inject_call(task, SYS_mmap, 0, size, PROT_NONE, blank, -1, 0);
    if (raw_failed(real))
        return real;
    long moved = inject_call(task, SYS_mremap, mapping->start, mapping->is_shared ? 0 : size, size,
                             MREMAP_MAYMOVE | MREMAP_FIXED, real);
    if (raw_failed(moved))
        inject_call(task, SYS_munmap, real, size);
    else if (mapping->is_shared)
        inject_call(task, SYS_mprotect, mapping->start, size, PROT_NONE);
    else
        inject_call(task, SYS_mmap, mapping->start, size, PROT_NONE, blank | MAP_FIXED, -1, 0);
    return moved;
}

/* A deleted file can be reached only through map_files, and only by root. */
static char *find_route(const struct task *task, const struct proc_mapping *mapping,
                        struct stat *status)
{
    if (stat(mapping->path, status) == 0 && status->st_ino == mapping->inode)
        return g_strdup(mapping->path);
    g_autofree char *link =
        g_strdup_printf("/proc/%d/map_files/%lx-%lx", task->tid, mapping->start, mapping->end);
    return stat(link, status) == 0 ? g_steal_pointer(&link) : NULL;
}

static void guard_existing(struct task *task, const struct proc_mapping *mapping)
{
    struct stat status;
    g_autofree char *route = find_route(task, mapping, &status);
    if (route && !file_is_traced(&status))
        return;
    bool can_guard = route && !stop_runs_32_bit_code(&task->registers) && has_room(task);
    long real = can_guard ? move_aside(task, mapping) : -1;
    if (raw_failed(real)) {
        task_admit_gap(task, TRACE_GAP_UNGUARDED_MAPPING, mapping->path);
        return;
    }
    struct opening *opening = opening_new(&status, mapping->path);
    add_guard(task, mapping, real, mapped_file_new(opening, route, mapping->is_shared));
    opening_release(opening);
}

static void drop_deleted_mark(char *path)
{
    static const char MARK[] = " (deleted)";
    if (g_str_has_suffix(path, MARK) && !g_file_test(path, G_FILE_TEST_EXISTS))
        path[strlen(path) - strlen(MARK)] = '\0';
}

/* Shared anonymous memory, and the rings of kernel AIO, are listed as if they were files. */
static bool names_data(const char *path)
{
    return *path == '/' && !path_is_runtime(path) && strcmp(path, "/dev/zero") != 0 &&
           strcmp(path, "/[aio]") != 0 && strcmp(path, "/anon_hugepage") != 0;
}

void mappings_guard_existing(struct task *task)
{
    if (task->space->settings->load_mode == TRACE_LOADS_OFF || !task->space->writer.header)
        return;
    g_autoptr(GArray) mappings = proc_read_mappings(task->tid);
    g_autoptr(GHashTable) code_files = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < mappings->len; i++) {
        const struct proc_mapping *mapping = &g_array_index(mappings, struct proc_mapping, i);
        drop_deleted_mark(mapping->path);
        if (mapping->protection & PROT_EXEC)
            g_hash_table_add(code_files, mapping->path);
    }
    for (guint i = 0; i < mappings->len; i++) {
        const struct proc_mapping *mapping = &g_array_index(mappings, struct proc_mapping, i);
        if (names_data(mapping->path) && !g_hash_table_contains(code_files, mapping->path))
            guard_existing(task, mapping);
    }
}
