/* How long a task's calls took, and what they brought from storage; see preload/waits.h. */
#include "tracer/ptrace/process/tracee.h"

/* A stop alone takes some tens of microseconds. */
enum {
    SLOW_CALL_NS = 20 * 1000,
    LONG_PAUSE_NS = 200 * 1000,
};

static uint64_t ask(struct task *task)
{
    /* Reading it again takes a third of the time that opening it does. */
    static struct {
        pid_t tid;
        int fd;
    } last = {0, -1};
    char path[64], text[256] = {0};
    uint64_t before = task->disk.bytes;
    if (last.tid != task->tid || pread(last.fd, text, sizeof text - 1, 0) <= 0) {
        text_format(path, sizeof path, "/proc/%u/task/%u/io", task->tid, task->tid);
        close(last.fd);
        last.tid = task->tid;
        last.fd = open(path, O_RDONLY | O_CLOEXEC);
        raw_read(last.fd, text, sizeof text - 1);
    }
    const char *number = text_past(text, "\nread_bytes: ");
    if (!number || !text_parse_number(number, &task->disk.bytes))
        task->space->writer.header->flags |= TRACE_DISK_UNKNOWN;
    return task->disk.bytes - before;
}

void waits_begin(struct task *task)
{
    if (now_ns() - task->disk.called_ns > LONG_PAUSE_NS)
        ask(task);
    task->disk.called_ns = now_ns();
}

struct trace_timing waits_end(struct task *task)
{
    uint64_t duration_ns = MAX(now_ns() - task->disk.called_ns, 1);
    struct trace_timing timing = {duration_ns, duration_ns > SLOW_CALL_NS ? ask(task) : 0};
    task->disk.called_ns = now_ns();
    return timing;
}

struct trace_timing waits_bring_in(struct task *task, uintptr_t real_address)
{
    struct rusage before, after;
    getrusage(RUSAGE_THREAD, &before);
    uint64_t start_ns = now_ns();
    tracee_read(task, &(char){0}, real_address, 1);
    uint64_t duration_ns = now_ns() - start_ns;
    getrusage(RUSAGE_THREAD, &after);
    if (after.ru_inblock == before.ru_inblock && after.ru_majflt == before.ru_majflt)
        return (struct trace_timing){0};
    return (struct trace_timing){duration_ns, (after.ru_inblock - before.ru_inblock) * 512};
}
