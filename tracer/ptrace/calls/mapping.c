#include "tracer/ptrace/calls/calls.h"

#include "common/raw_memory.h"
#include "common/settings.h"

#include <elf.h>

static void after_call(struct task *task, long result)
{
    const long *arguments = task->call.arguments;
    if (raw_failed(result))
        return;
    struct opening *opening = open_files_find(task, arguments[4]);
    if (opening)
        modules_add(task, opening->path, result, result + page_up(arguments[1]), arguments[5]);
    else
        queues_mapped(&task->space->queues, arguments[4], arguments[5], result);
}

/* A program may map its data with the loader's flag too. */
static bool is_elf(const struct task *task, int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", task->tid, fd);
    char start[SELFMAG];
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return true;
    bool matches = read(file, start, SELFMAG) == SELFMAG && memcmp(start, ELFMAG, SELFMAG) == 0;
    close(file);
    return matches;
}

static bool holds_data(struct task *task, const struct opening *opening)
{
    const long *arguments = task->call.arguments;
    if (task->space->settings->load_mode == TRACE_LOADS_OFF || !opening)
        return false;
    int flags = arguments[3];
    if (flags & MAP_DENYWRITE && !opening->is_runtime && !is_elf(task, arguments[4]))
        flags &= ~MAP_DENYWRITE;
    return mapping_is_watched(task_stream(task), opening->path, arguments[2], flags);
}

bool mapping_runs_valgrind(const struct task *task)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", task->tid);
    g_autofree char *program = g_file_read_link(link, NULL);
    return program && g_pattern_match_simple("*/valgrind/*-linux", program);
}

void mapping_enter(struct task *task)
{
    struct call *call = &task->call;
    const long *arguments = call->arguments;
    bool has_file = !(arguments[3] & MAP_ANONYMOUS);
    struct opening *opening = has_file ? open_files_find(task, arguments[4]) : NULL;
    bool is_data = holds_data(task, opening);
    if (is_data && !guards->stopped && mapping_runs_valgrind(task))
        guards_stop(UNGUARDED_UNDER("valgrind"));
    if (has_file && !call->is_32_bit && (!opening || arguments[2] & PROT_EXEC))
        call->on_exit = after_call;
    loads_enter_memory_call(task, is_data ? opening : NULL);
}
