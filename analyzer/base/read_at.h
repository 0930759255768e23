#pragma once

#include <stddef.h>
#include <stdint.h>

/* Reads all that it can. Where that is less than `size`, errno says why: ENODATA at the end. */
size_t read_at(int fd, void *buffer, size_t size, uint64_t offset);
