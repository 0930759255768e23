#include "analyzer/base/cores.h"

#include <sched.h>

enum {
    MOST_CORES = 64
};

struct job {
    void (*work)(void *context, unsigned core);
    void *context;
    unsigned core;
    GThread *thread;
};

unsigned core_count(void)
{
    const char *asked = g_getenv("READSCOPE_THREADS");
    uint64_t count;
    cpu_set_t allowed;
    if (!asked || !parse_count(asked, &count, NULL))
        count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return CLAMP(count, 1, MOST_CORES);
}

static void *run_job(void *data)
{
    const struct job *job = data;
    job->work(job->context, job->core);
    return NULL;
}

void on_cores(unsigned count, void (*work)(void *context, unsigned core), void *context)
{
    g_assert(count <= MOST_CORES);
    struct job jobs[MOST_CORES];
    for (unsigned core = 0; core < count; core++) {
        jobs[core] = (struct job){work, context, core, NULL};
        if (core > 0)
            jobs[core].thread = g_thread_try_new("readscope", run_job, &jobs[core], NULL);
    }
    /* Under a limit on processes, the jobs that got no thread take turns on this one. */
    for (unsigned core = 0; core < count; core++)
        if (jobs[core].thread)
            g_thread_join(jobs[core].thread);
        else
            run_job(&jobs[core]);
}

void turn_await(struct turns *turns, uint64_t number)
{
    g_mutex_lock(&turns->lock);
    while (turns->next != number)
        g_cond_wait(&turns->passed, &turns->lock);
    g_mutex_unlock(&turns->lock);
}

void turn_pass(struct turns *turns)
{
    g_mutex_lock(&turns->lock);
    turns->next++;
    g_cond_broadcast(&turns->passed);
    g_mutex_unlock(&turns->lock);
}
