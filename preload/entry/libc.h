/*
 * The C library that the shim finds itself beside, which need not be the one that it was built
 * with. A loader ends the program over any import that it cannot bind, so the shim imports only
 * what glibc 2.17 and musl both have, and looks the rest up.
 */
#pragma once

#include "common/elf/elf.h"

/* The first loaded library whose file's name starts so. Only glibc's loader has any. */
bool libc_find_library(const char *start, struct elf_image *image);

/* 0 if that library is not loaded, or lacks the function. */
uintptr_t libc_find_function(const char *library, const char *name);

/* Somewhere in glibc's loader. */
uintptr_t libc_loader_address(void);

/* 28 for glibc 2.28, and 0 for another C library. */
uint64_t libc_release(void);
