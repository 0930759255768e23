/* Connects common/queues.h to this process. */
#pragma once

#include "preload/call.h"

long queue_call(struct call *call);
void queue_flush(struct call *call);
void queue_descriptor_mapped(int fd, uint64_t offset, uintptr_t address);
void queue_descriptor_closed(const struct thread *thread, int fd);

void queue_before_fork(void);
void queue_after_fork(bool in_child);
