/* Carrying out one instruction with its guarded operands pointed at the real bytes. */
#pragma once

#include "arch/stop.h"

/* Addresses whose real bytes all lie at one distance, which is 0 for unguarded ones. */
struct stretch {
    uint64_t start, end;
    int64_t displacement;
};

/* The traced process's memory. The copies take real addresses, and fail where the program would. */
struct detour_memory {
    struct stretch (*stretch_at)(uintptr_t address);
    bool (*copy_in)(void *to, uintptr_t from, size_t size);
    bool (*copy_out)(uintptr_t to, const void *from, size_t size);
    uint64_t bounce; /* a page in that process, for operands that lie in several stretches */
};

struct memory_access {
    uint64_t address;
    uint64_t size;
    uint8_t operand; /* its place in the instruction's operands */
    uint8_t lane;    /* the first that it covers */
    bool reads, writes;
};

/* Every other one of 64 lanes is the most. */
struct memory_accesses {
    size_t count;
    struct memory_access items[32];
};

/* A detour for a thread that is stopped under ptrace. The caller fills in the first six. */
struct remote_detour {
    struct detour_memory memory;
    void *owner;
    pid_t tid;
    struct stop_registers registers; /* those of the fault, and afterwards those to go on with */
    uintptr_t slot;                  /* executable memory in that process */

    /*
     * Puts the code in the slot and runs the thread with these registers. Returns the signal that
     * stopped it, with the registers that it had then, or 0 if the thread is gone.
     */
    int (*run)(const struct remote_detour *remote, const uint8_t code[REMOTE_CODE_SIZE],
               struct stop_registers *registers);

    /* During `run`: the registers as the program would have them, and where it goes on after. */
    struct stop_registers of_program;
    uintptr_t next;

    bool goes_by_page; /* it has not run, since it cannot be exact */
    uint8_t code[REMOTE_CODE_SIZE];
    size_t code_size;
    struct memory_accesses done; /* at the program's addresses */
    const char *unknown_load;    /* names the instruction if it read more than that */
};

enum fault_cause {
    FAULT_UNKNOWN, /* an instruction that cannot take a detour */
    FAULT_FETCH,   /* the program jumped into data */
    FAULT_LOAD,
    FAULT_STORE, /* to that address, which it may load from as well */
};

/* Reads the instruction that faulted at `address`. */
enum fault_cause remote_detour_look(struct remote_detour *remote, uintptr_t address);

/* After that, for a load or store. Returns the signal that it would have raised untraced, or 0. */
int remote_detour_run(struct remote_detour *remote);
