/* Points every loaded library's imports at the functions of stand_ins.h. */
#pragma once

#include "common/elf/image.h"

/* In the loader's order. `at_start` is for the program and the libraries that came with it. */
void imports_module_loaded(const struct elf_image *image, bool at_start);

/* The loader is about to unmap this range. */
void imports_module_unloading(uintptr_t start, size_t size);

/* Hooks what is not hooked yet. */
void imports_hook(void);

void imports_after_fork_in_child(void);
