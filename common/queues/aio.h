/*
 * Kernel AIO. Completions are read from the ring that the kernel maps into the process, so they
 * are seen even where the program collects them without a system call.
 */
#pragma once

#include "common/queues.h"

void aio_submitting(struct queues *queues, const struct queue_host *host, uintptr_t context,
                    long count, uintptr_t requests);
void aio_submitted(struct queues *queues, const struct queue_host *host, const long arguments[6],
                   long accepted);
void aio_collect(struct queues *queues, const struct queue_host *host, uintptr_t context);
void aio_destroying(struct queues *queues, const struct queue_host *host, uintptr_t context);
void aio_flush(struct queues *queues, const struct queue_host *host);
void aio_free(struct queues *queues);
