/* Programs and libraries as they come and go: each is noted in the trace, and hooked. */
#pragma once

#include "preload/thread.h"

void modules_start(struct thread *thread);

bool modules_is_loader(uintptr_t instruction);

/* The loader's own calls tell when a library is in place, before any of its code has run. */
void modules_loader_mapped(struct thread *thread, int fd, uint64_t offset, uintptr_t address);
void modules_loader_closing(struct thread *thread, int fd);
void modules_loader_unmapped(uintptr_t start, size_t size);
