/*
 * A loop whose sites each keep a stride gets a second translation, which checks nothing. Before it
 * runs, C works out how many rounds stay within every site's window, and lets it have no more.
 */
#pragma once

#include "arch/x86_64/translate/blocks.h"

enum {
    LOOP_BYTES = 2048,
    LOOP_INSTRUCTIONS = 320,
};

/* The rounds between two tests of the pacer: a power of two. */
static inline size_t rounds_in_a_turn(size_t instruction_count)
{
    return instruction_count <= 24 ? 4 : 1;
}

/* The loop's code, and what of it bears on its addresses. */
struct loop_plan {
    uint8_t bytes[LOOP_BYTES];
    struct planned {
        struct instruction instruction;
        struct site *site;
        bool is_step;
        uint16_t joins; /* the instruction that it branches to, if that skips no step; or 0 */
    } body[LOOP_INSTRUCTIONS];
    size_t count, size;
    uint16_t written; /* registers */
    bool is_generated;
};

/* Fills in the plan and all of the loop but its code. False if it cannot be checked in advance. */
bool loop_plan(struct translator *translator, uint64_t head, struct loop_plan *plan,
               struct loop *loop);

/* Returns the way in, or NULL. */
uint8_t *loop_emit(struct translator *translator, struct block *block, const struct loop_plan *plan,
                   enum gpr pacer);

/* In these, the block is at a backward branch's target. */

/* Whether to call loop_translate, with the vector registers saved. */
bool loop_is_due(struct block *block);
void loop_translate(struct translator *translator, struct block *block);

/* The code to go on in, with the program's registers as they are in the machine; or NULL. */
const uint8_t *loop_enter(struct translator *translator, struct block *block);

/* Has the branch's jump call out in each round, for as long as entering its loop pays. */
void loop_aim_branch(struct translator *translator, const struct block *block, uint8_t *place);
