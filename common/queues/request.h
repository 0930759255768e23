/* What both kinds of queue know about a read before it completes. */
#pragma once

#include "common/queues.h"

/* The bytes that these iovecs of the process have room for. */
uint64_t queue_vector_size(const struct queue_host *host, uintptr_t vectors, uint64_t count);

/* What a read would return if the file stayed as it is. */
static inline uint64_t queue_clip(uint64_t offset, uint64_t length, uint64_t file_size)
{
    uint64_t available = offset < file_size ? file_size - offset : 0;
    return length < available ? length : available;
}

#define QUEUE_COPY_IN(host, variable, address)                                                     \
    (host)->copy_in((host)->context, &(variable), address, sizeof(variable))
