#include "tracer/ptrace/process/tracee.h"

static GHashTable *tasks; /* by tid */

uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

struct process *process_new(pid_t pid, const struct process *parent)
{
    struct process *process = g_rc_box_new0(struct process);
    if (parent)
        *process = *parent;
    process->pid = pid;
    process->phase_name = g_strdup(process->phase_name);
    return process;
}

static void clear_process(void *process)
{
    g_free(((struct process *)process)->phase_name);
}

struct task *task_new(pid_t tid, struct process *process, struct space *space, GHashTable *files)
{
    struct task *task =
        on_heap((struct task){tid, process, space, files, .guard.tid = tid, .call.number = -1});
    task->link.data = task;
    GList *next = space->tasks.head;
    for (; next && ((struct task *)next->data)->place == task->place; next = next->next)
        task->place++;
    g_queue_insert_before_link(&space->tasks, next, &task->link);
    if (!tasks)
        tasks = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(tasks, GINT_TO_POINTER(tid), task);
    return task;
}

void task_free(struct task *task)
{
    g_assert(!task->call.uses_position); /* or others would wait for its turn to end */
    tripwire_remove(task);
    g_hash_table_remove(tasks, GINT_TO_POINTER(task->tid));
    g_queue_unlink(&task->space->tasks, &task->link);
    if (task->stream)
        g_queue_push_tail(&task->space->spare_streams, task->stream);
    space_release(task->space);
    g_hash_table_unref(task->files);
    g_rc_box_release_full(task->process, clear_process);
    free_all(task->loads, task);
}

struct task *task_find(pid_t tid)
{
    return tasks ? g_hash_table_lookup(tasks, GINT_TO_POINTER(tid)) : NULL;
}

guint task_count(void)
{
    return tasks ? g_hash_table_size(tasks) : 0;
}

GList *task_list(void)
{
    return tasks ? g_hash_table_get_values(tasks) : NULL;
}

struct trace_stream *task_stream(struct task *task)
{
    struct space *space = task->space;
    if (!space->writer.header)
        return NULL;
    if (!task->stream && !(task->stream = g_queue_pop_tail(&space->spare_streams)))
        task->stream = on_heap((struct trace_stream){.writer = &space->writer});
    trace_stream_set_context(task->stream, task->process->pid, task->tid, task->process->phase);
    return task->stream;
}

void task_admit_gap(struct task *task, enum trace_gap gap, const char *detail)
{
    struct trace_stream *stream = task_stream(task);
    if (stream && g_hash_table_add(task->space->gaps, g_strdup_printf("%d %s", gap, detail)))
        trace_write_gap(stream, gap, detail);
}
