/* Hands the engine the program's mappings of data files, and the calls that change them. */
#include "tracer/ptrace/loads/loads.h"

static const int MOST_HANDLES = 768; /* the usual limit on descriptors is 1,024 */

/* `route` leads to the file now. An O_PATH descriptor takes no part in the program's locks. */
static struct guard_file file_to_guard(struct task *task, struct opening *opening,
                                       const char *route)
{
    int fd = open(route, O_PATH | O_CLOEXEC);
    struct guard_file file = {opening_id(opening, task), opening->path, opening->status, fd,
                              fd >= 0 && fd < MOST_HANDLES};
    fstat(fd, &file.status);
    return file;
}

/* Says so if it is not. */
static bool is_ready_to_guard(struct task *task, const char *path)
{
    if (lifeline_serves(task) && guards->table.count >= RESCUE_MOVES / 4)
        guards_stop("later loads are missing: with -p or --duration, at most 16,384 mappings of a "
                    "process are guarded; record without them, or with --loads off");
    if (!guards->stopped && !task->process->refusal && !task->call.is_32_bit &&
        !stop_runs_32_bit_code(&task->registers) && workspace_open(task))
        return true;
    const char *why = task->process->refusal ?: guards->stop_reason;
    if (why)
        task_admit_gap(task, TRACE_GAP_OTHER, why);
    else if (!task->lost)
        task_admit_gap(task, TRACE_GAP_UNGUARDED_MAPPING, path);
    return false;
}

/*
 * If the tracer is killed halfway, the thread makes its call again. No other thread may have been
 * given what that call removes by then.
 */
static void keep_doomed_ranges_taken(struct task *task)
{
    const long *arguments = task->call.arguments;
    const size_t old_size = page_up(arguments[1]), new_size = page_up(arguments[2]);
    const bool remaps = task->call.number == SYS_mremap;
    const size_t kept = remaps ? MIN(old_size, new_size) : 0;
    if ((remaps || task->call.number == SYS_munmap) && kept < old_size)
        lifeline_add_move(task, (struct rescue_move){0, arguments[0] + kept, old_size - kept, 0});
    if (remaps && arguments[3] & MREMAP_FIXED)
        lifeline_add_move(task, (struct rescue_move){0, arguments[4], kept, 0});
}

/* No other thread's call is looked at until the guards agree with the kernel again. */
void loads_enter_memory_call(struct task *task, struct opening *to_guard)
{
    struct program_call *program = loads_program_call(task);
    if (to_guard && !is_ready_to_guard(task, to_guard->path))
        to_guard = NULL;
    if (!to_guard && (!guards->table.count || task->call.is_32_bit || !guards_concerned(program)))
        return;
    g_autofree char *route =
        g_strdup_printf("/proc/%d/fd/%d", task->tid, (int)program->arguments[4]);
    struct guard_file file =
        to_guard ? file_to_guard(task, to_guard, route) : (struct guard_file){.fd = -1};
    keep_doomed_ranges_taken(task);
    inject_put_off_call(task);
    long result = guards_memory_call(program, to_guard ? &file : NULL);
    close(file.fd);
    stop_return_to(&task->registers, task->registers.instruction + CALL_INSTRUCTION_SIZE);
    task->registers.result = result;
    if (task->call.on_exit)
        task->call.on_exit(task, result);
    task->call.on_exit = NULL;
}

/* A deleted file can be reached only through map_files, and only by root. */
static char *find_route(const struct task *task, const struct kernel_mapping *mapping,
                        struct stat *status)
{
    if (stat(mapping->path, status) == 0 && status->st_ino == mapping->inode)
        return g_strdup(mapping->path);
    g_autofree char *link =
        g_strdup_printf("/proc/%d/map_files/%lx-%lx", task->tid, mapping->start, mapping->end);
    return stat(link, status) == 0 ? g_steal_pointer(&link) : NULL;
}

static void guard_existing(struct task *task, const struct kernel_mapping *mapping)
{
    struct stat status;
    g_autofree char *route = find_route(task, mapping, &status);
    if (!route)
        task_admit_gap(task, TRACE_GAP_UNGUARDED_MAPPING, mapping->path);
    if (!route || !file_is_traced(&status) || !is_ready_to_guard(task, mapping->path))
        return;
    struct opening *opening = opening_new(&status, mapping->path);
    struct guard_file file = file_to_guard(task, opening, route);
    FOR_EACH_TASK(each, task->space)
        if (each->parked)
            lifeline_tie(each);
    lifeline_add_move(task,
                      (struct rescue_move){mapping->start, mapping->start,
                                           mapping->end - mapping->start, mapping->protection});
    guards_adopt((struct guard){.start = mapping->start,
                                .end = mapping->end,
                                .offset = mapping->offset,
                                .protection = mapping->protection},
                 mapping->is_shared, &file);
    close(file.fd);
    opening_release(opening);
}

static void drop_deleted_mark(char *path)
{
    static const char MARK[] = " (deleted)";
    if (g_str_has_suffix(path, MARK) && !g_file_test(path, G_FILE_TEST_EXISTS))
        path[strlen(path) - strlen(MARK)] = '\0';
}

/* Shared anonymous memory, and the rings of kernel AIO, are listed as if they were files. */
static bool names_file(const char *path)
{
    return *path == '/' && strcmp(path, "/dev/zero") != 0 && strcmp(path, "/[aio]") != 0 &&
           strcmp(path, "/anon_hugepage") != 0;
}

void loads_guard_existing(struct task *task)
{
    if (task->space->settings->load_mode == TRACE_LOADS_OFF || !task->space->writer.header)
        return;
    g_autoptr(GArray) mappings = proc_read_mappings(task->tid);
    /* A program or library is mapped in parts, only some of which are code. */
    g_autoptr(GHashTable) with_code = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) with_data = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(struct kernel_mapping, mapping, mappings) {
        drop_deleted_mark(mapping->path);
        g_hash_table_add(mapping->protection & PROT_EXEC ? with_code : with_data, mapping->path);
    }
    FOR_EACH(struct kernel_mapping, mapping, mappings) {
        int flags = mapping->is_shared ? MAP_SHARED : MAP_PRIVATE;
        if (g_hash_table_contains(with_code, mapping->path) &&
            g_hash_table_contains(with_data, mapping->path))
            flags |= MAP_DENYWRITE;
        if (names_file(mapping->path) &&
            mapping_is_watched(task_stream(task), mapping->path, mapping->protection, flags))
            guard_existing(task, mapping);
    }
}
