/* `--loads page`: a page is opened at its first touch, and closed again when the phase changes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* False if the program's own protection forbids the access. */
bool pages_fault(uintptr_t address, const ucontext_t *context);

/* The shim is about to read or write this page for the program. */
void pages_touch_for_shim(uintptr_t address);

/* A system call's pages stay open until pages_end_call, which closes those that it did not read. */
void pages_open_for_call(uintptr_t start, uintptr_t end);
void pages_read_by_call(uintptr_t start, uintptr_t end, uint32_t stack);
void pages_end_call(void);

/* Locked. After `close`, a touch faults again; after `forget`, it is also recorded again. */
void pages_close(uintptr_t start, uintptr_t end);
void pages_forget(uintptr_t start, uintptr_t end);
void pages_start_over(void);
