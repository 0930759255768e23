/* What a thread keeps for the loops that are checked once; see loop.h. */
#pragma once

#include "arch/x86_64/decode/instruction.h"
#include "tracer/loads/record/journal.h"

enum {
    MOST_LOOPS = 1 << 10,
    MOST_STEPS = 1 << 13,

    /* What one loop may take. */
    BLOCKS_IN_A_LOOP = 3,
    MOST_LOOP_SITES = 64,
    MOST_LOOP_STEPS = 128,
};

/* A sum that a loop makes in each round: for a register, or as an address. */
struct loop_step {
    struct sum sum;
    struct site *site;
    int8_t to;
    uint16_t store_size; /* of a store that might change the loop's own code */
};

struct loop {
    const uint8_t *code;
    struct loop_step *steps;
    uint16_t step_count, instruction_count, size;
    uint16_t moving; /* the registers that its steps carry from round to round */
    int32_t credit;  /* the loads by which it has lately made up for being entered */
};

/* What the code of a loop reads, and what C needs when it ends. */
struct running_loop {
    struct loop *loop; /* or NULL */
    uint64_t negated_end;
    void *mark;
    uint64_t displacements[MOST_LOOP_SITES];
    uint32_t site_count, run_count;
    uint8_t runs_before[MOST_LOOP_SITES]; /* each site */
    struct loop_run runs[MOST_LOOP_SITES];
};

struct loop_tables {
    uint32_t count, step_count;
    struct running_loop running;
    struct loop all[MOST_LOOPS];
    struct loop_step steps[MOST_STEPS];
};
