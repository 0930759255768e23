/*
 * What a processor's translate/ folder gives the shared part of the translator. Besides these, its
 * machine.h has borrowed_registers, struct loop_tables, the room that code needs, and a struct
 * machine with:
 *
 *   request, serve, stack   why code calls out, what it calls, and on which stack
 *   next, targets           where runtime_go_on goes, and the table for runtime_dispatch
 *   fuel                    backward and indirect branches until the next call-out
 *   stale                   set by any thread: what the sites and targets hold may be wrong
 *   inside, kept            the thread's state is not the program's own, so signals wait; one does
 *   accessed                guarded memory, since the last refuelling
 *   frame_changes           raised by every return and indirect branch, and whatever may be one
 *   program                 all registers during a call-out; otherwise, those that are borrowed
 *   site_address            what a site was about to access, and then where it should
 */
#pragma once

#include "arch/shared/translate/cache.h"

/* Whether any code can be translated, and whether the thread's can just now. */
bool processor_can_translate(const ucontext_t *context);
bool processor_ready(struct translator *translator, const ucontext_t *context);

/* False if the instruction in these `size` bytes cannot be a site. */
bool site_decode(const struct translator *translator, struct instruction *instruction,
                 uint64_t address, size_t size);

/* Carries out one that is no site. False leaves it to the stepper. */
bool run_alone(struct translator *translator, ucontext_t *context);

enum site_lanes {
    SITE_LANES_APART,    /* they are not one load */
    SITE_LANES_TOGETHER, /* one load, though the next may differ unseen */
    SITE_LANES_CHECKED,  /* one load, and the site's code counts only others like it */
};

/* For a site with a mask, in a call-out. Sets `width` and site->masked_off. */
enum site_lanes site_narrow(struct translator *translator, struct site *site, uint16_t *width);

uint64_t site_address_in(const struct site *site, const struct cpu_state *state);

/* In a call-out: stepper_begin or, with no instruction, stepper_continue. */
void machine_step(struct translator *translator, const struct instruction *instruction);

/* Gives a context at runtime_leave the program's state. */
void machine_hand_over(struct machine *machine, ucontext_t *context);

/* Gives a state that faulted at the origin what the machine was holding of the program's. */
void machine_undo(struct translator *translator, const struct origin *origin,
                  struct cpu_state *state);

/* Translates some of these bytes, and sets block->code. With none, that is a way out. */
void block_emit(struct translator *translator, struct block *block, const uint8_t *bytes,
                size_t size, bool is_generated);

/* With whatever care for the program's vector registers that needs. */
void block_translate_in_call_out(struct translator *translator, struct block *block);

/* Makes the start of its code a request to link to it. */
void block_divert(struct translator *translator, struct block *block);

/* Points the jump of such a request at a translation. */
void link_request(uint8_t *place, const uint8_t *code);

/* A backward branch, whose jump is at `place` or NULL, leads here. Returns the code to go on in. */
const uint8_t *loop_round(struct translator *translator, struct block *block, uint8_t *place);
bool loops_have_room(const struct loop_tables *loops);

/* If a loop is running, this must come first in any call-out or fault. */
void loop_end(struct translator *translator, size_t sites_reached);

/* From any thread, after machine.stale is set. */
void loop_interrupt(struct translator *translator);
