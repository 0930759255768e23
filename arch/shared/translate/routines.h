/* What the runtime.S of every processor has. Its machine.h lists the places that it uses. */
#pragma once

/* An address's place in the table of indirect targets is the top bits of a 32-bit product. */
#define TARGET_BITS 14
#define TARGET_FACTOR 0x61c88647

/* Requests that the routines make themselves; the others are made by stubs. */
#define REQUEST_INDIRECT 0
#define REQUEST_AFTER_COPY 1

#ifdef __ASSEMBLER__
#define SET_PLACE(name, field, offset) .set MACHINE_##name, offset;
#else
#include "arch/libc.h"

#define CHECK_PLACE(name, field, offset)                                                           \
    _Static_assert(offsetof(struct machine, field) == (offset), "runtime.S looks there");

struct indirect_target {
    uint64_t address;
    const uint8_t *code;
};

/* Each thread's code starts with a copy of these routines; runtime.S says what they do. */
extern const uint8_t runtime_start[], runtime_end[];
extern const uint8_t runtime_dispatch[], runtime_after_copy[], runtime_call_out[];
extern const uint8_t runtime_go_on[], runtime_leave[];
#endif
