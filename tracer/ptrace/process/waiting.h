/* Collects the tasks' stops and deaths, and hands them out in turn. */
#pragma once

#include "tracer/ptrace/process/task.h"

struct report_of_task {
    pid_t tid;
    int status;
};

/* False, with errno set, when a signal came or no task is left. */
bool waiting_next(struct report_of_task *report);

/* Waits for this task's next stop. False, with the task lost, if it died or was replaced. */
bool waiting_for(struct task *task, int *status);

/* Has waiting_next give this later. */
void waiting_defer(struct report_of_task report);
