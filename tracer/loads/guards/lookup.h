/*
 * What the code that carries out the program's accesses asks about guarded memory. Call these with
 * the program's signals held. They use general registers only and under 1 KiB of stack.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/*
 * A stretch of addresses that are all treated alike. One guard may be several spans, since a span
 * also ends at the end of the file, at a buffer's edge and at bytes that were overwritten. An
 * access that crosses spans can be redirected whole if their displacements are equal.
 */
struct guard_span {
    uintptr_t start, end;
    intptr_t displacement; /* add to reach the real bytes, which have the program's protection */
    uint64_t offset;       /* in the file, of `start` */
    uint32_t file;         /* 0 where loads are redirected but not recorded */
    uint8_t protection;    /* the PROT_ bits that the program believes in */
    bool report_stores;    /* call guards_stored after each store here */
    bool fleeting;         /* past the end of a file that may grow: do not keep this answer */
};

/* False if `address` is not guarded; `span` is then the whole unguarded stretch around it. */
bool guards_find(uintptr_t address, struct guard_span *span);

/* The program has overwritten these bytes, so those in a buffer are no longer the file's. */
void guards_stored(uintptr_t address, size_t size);

/*
 * Changes whenever an earlier answer of guards_find may have become wrong. Read it before the
 * look-up. If it has changed since, a fault at a redirected address may only mean that the guard
 * was lifted meanwhile: run the program's instruction again.
 */
extern uint64_t guards_generation;

/* Has `forget` called after each change of the generation, by the thread that made it. */
void guards_on_change(void (*forget)(void));

/*
 * Give every SIGSEGV from the program's own code to this first. True if the instruction only has to
 * run again: its page was opened, as in `--loads page`, or its guard has just been lifted.
 */
bool guards_absorb_fault(const siginfo_t *info, const ucontext_t *context);
