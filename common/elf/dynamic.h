/* The symbols that a loaded program or library defines and imports. */
#pragma once

#include "common/elf/image.h"

/* 0 if there is no such entry. */
uintptr_t elf_dynamic_value(const struct elf_image *image, Elf64_Sxword tag);

/* The address of the function of this name that `image` exports, or 0. */
uintptr_t elf_exported_function(const struct elf_image *image, const char *name);

/* Visits each word in which the loader puts a function's address; a `lazy` one, at the
 * first call. */
typedef void elf_import_visitor(void *context, const char *name, uintptr_t slot, bool lazy);
void elf_for_each_import(const struct elf_image *image, elf_import_visitor *visit, void *context);

/* Whether the loader protects this word's page once it has filled it in. */
bool elf_ends_up_read_only(const struct elf_image *image, uintptr_t slot);
