/* One thread's translated code, and its tables. No other thread uses them, so nothing is locked. */
#pragma once

#include "arch/shared/step/stepper.h"
#include "tracer/loads/host.h"
#include "tracer/loads/record/journal.h"
#include "translate/machine.h"

enum {
    MOST_BLOCKS = 1 << 14,
    MOST_SITES = 1 << 11,
    MOST_SIDE_WINDOWS = 15,
    MOST_SITES_WITH_SIDES = 128,
    MOST_REQUESTS = 1 << 16,
    MOST_ORIGINS = 1 << 17,
    CODE_AREA_SIZE = 2 << 20,

    /* What one block may take. */
    BLOCK_INSTRUCTIONS = 48,
    ENTRIES_PER_INSTRUCTION = 4,

    ROUNDS_USED_UP = UINT16_MAX, /* in place of the sites that a loop has reached */

    MOST_CHANGES = 16, /* of one block; translating it anew costs several steps */
};

/* An access may start `room` different bytes from `start`. */
struct window {
    uint64_t start, room;
    int64_t displacement;
};

/* One that a site has counted in and may come back to, as when it walks several files at once. */
struct side_window {
    uint64_t start, end; /* of the addresses that an access may start at */
    uint64_t to_word, word_to_real;
};

struct side_windows {
    struct side_window windows[MOST_SIDE_WINDOWS + 1]; /* up to one whose end is 0 */
    size_t added;
};

/* An instruction that has met a guard, and so is translated with a check. */
struct site {
    struct window counted;      /* where accesses are loads of `file` */
    struct window passed;       /* where they are redirected, if need be, but not recorded */
    struct side_windows *sides; /* or NULL */
    struct strand strand;
    const uint64_t *limit; /* loads outside its run join the journal while that ends below this */
    uint64_t to_word;      /* from an address in `counted` to such a word */
    int64_t to_offset;     /* and to the offset in the file */

    /*
     * Unless it has one stack, `stack` holds only at this stack pointer, and while this word stays:
     * the return address that decides it, or else machine.frame_changes.
     */
    uint64_t stack_pointer, caller;
    const uint64_t *caller_place;

    uint32_t file, stack;
    uint16_t masked_off; /* the bytes before its latest load */
    bool has_one_stack;
    bool has_windows, is_generated;
    struct site *next_with_windows;
    struct instruction instruction;
};

/* A straight run of the program's code, with exits on its branches. */
struct block {
    uint64_t address;
    uint8_t *code;    /* NULL once it has been given up */
    uint32_t changes; /* that the program has made to its bytes */
    uint16_t loop;    /* that starts here: an index plus one */
    uint8_t visits;
    bool is_no_loop;
};

enum request_kind {
    REQUEST_LINK,  /* find the target's translation, and point `place`, a jump, at it */
    REQUEST_ROUND, /* a backward branch, whose jump is at `place`, has no fuel or leads to a loop */
    REQUEST_LOOP_ENDED, /* `site` is how many its last round reached */
    REQUEST_LEAVE,
    REQUEST_CHANGED, /* the block is no longer what was translated */
    REQUEST_SITE,    /* the site's check failed; go on at `place` if C can settle the access */
    REQUEST_ASSIST,  /* have the stepper carry out the site's instruction */
};

/* Why a stub calls out. The registers are the program's, as they are before `address`. */
struct request {
    uint64_t address;
    uint8_t *place;
    uint16_t site;
    uint8_t kind;
};

enum origin_state {
    ORIGIN_PLAIN,
    ORIGIN_SAVED_FLAGS,
    ORIGIN_COUNTED, /* a site's access, whose flags are saved too */
    ORIGIN_IN_LOOP,
};

/* A translated instruction that may fault, and how to get the program's state from there. */
struct origin {
    uint32_t code; /* from the start of the hot area */
    uint16_t block;
    uint16_t distance;           /* of the original, from the block's address */
    borrowed_registers borrowed; /* whose values are in the machine */
    uint8_t state;
    uint16_t site; /* that it has been counted at; in a loop, how many come before it */
};

/*
 * Decides how long to stay in translated code. Time is counted in fuel: backward and indirect
 * branches. Staying slows other code a little, and leaving costs a fault at the next load.
 */
struct pace {
    uint32_t tank;         /* the fuel last handed out */
    uint32_t idle;         /* burnt since the last access */
    uint32_t patience;     /* how much of that ends the stay */
    uint32_t translations; /* made since the last access */
    uint8_t dearness;      /* of a fault, where that is more than a signal: a power of two */
    bool refuelled;
    bool fruitful;                       /* the stay has seen more than its first few accesses */
    uint32_t brief_stays, brief_to_come; /* after a patient stay that was in vain */
    uint64_t refuelled_ns;
};

/* These return the fuel to go on with; 0 means leave. */
uint32_t pace_enter(struct pace *pace, uint64_t now_ns);
uint32_t pace_refuel(struct pace *pace, bool accessed, uint64_t now_ns);

/* False if there has been enough translating of code that makes no accesses. */
bool pace_allows_translation(struct pace *pace, bool accessed);

/* Everything that a flush forgets. */
struct tables {
    uint32_t block_count, site_count, request_count, origin_count, side_count;
    struct site *sites_with_windows;
    struct journal journal;
    struct indirect_target targets[1 << TARGET_BITS];
    uint16_t block_slots[2 * MOST_BLOCKS], site_slots[2 * MOST_SITES]; /* an index plus one */
    struct site sites[MOST_SITES];
    struct side_windows sides[MOST_SITES_WITH_SIDES];
    struct block blocks[MOST_BLOCKS];
    struct loop_tables loops;
    struct request requests[MOST_REQUESTS];
    struct origin origins[MOST_ORIGINS];
};

struct translator {
    struct machine machine;
    struct stepper *stepper;
    struct recorder *recorder;
    struct signal_hold *hold;
    struct tables *tables;
    uint8_t *code;         /* the runtime's routines, the hot area and the cold area */
    struct code hot, cold; /* what usually runs, and stubs */
    uint64_t flushes;
    uint64_t windows_era;  /* the recorder's era that the sites' windows belong to */
    uint64_t step_next_at; /* an instruction that its translation could not carry out */
    bool code_changed;     /* set by any thread, before machine.stale */
    struct pace pace;
};
_Static_assert(sizeof(struct translator) <= MACHINE_SIZE, "the code follows the machine's page");

/* Readies the machine for a stay in translated code. */
void translator_prepare(struct translator *translator, struct signal_hold *hold);

struct translator *cache_create(struct stepper *stepper);
void cache_flush(struct translator *translator);

/* Flushes if one more block and a loop might not fit. */
void cache_make_room(struct translator *translator);

/* This thread's copy of a routine of runtime.S. */
static inline uint8_t *cache_routine(const struct translator *translator, const uint8_t *routine)
{
    return translator->code + (routine - runtime_start);
}

static inline struct indirect_target *cache_target(struct translator *translator, uint64_t address)
{
    return &translator->tables->targets[(uint32_t)(address * TARGET_FACTOR) >> (32 - TARGET_BITS)];
}

/* Adds an empty one if there is none. */
struct block *cache_block(struct translator *translator, uint64_t address);

/* An older site at its address stays for the blocks that use it, since code may be changed back. */
struct site *cache_add_site(struct translator *translator, const struct instruction *instruction);

struct site *cache_find_site(const struct translator *translator, uint64_t address);

/* For the next instruction in the hot area, which stands for the one at `address`. */
struct origin *cache_add_origin(struct translator *translator, const struct block *block,
                                uint64_t address);
const struct origin *cache_find_origin(const struct translator *translator, uint64_t code);

static inline bool site_is_for(const struct site *site, const struct instruction *instruction)
{
    return site && is_same_instruction(&site->instruction, instruction);
}

/* Sets block->code. Code that cannot be translated becomes a way out to the original. */
void block_translate(struct translator *translator, struct block *block);

/* Sends whatever still jumps to the block on to a new translation. */
void block_give_up(struct translator *translator, struct block *block);

/* Whether the instruction at `address` takes that of the descriptor of one just ahead. */
bool opens_restartable_sequence(uint64_t address, uint64_t descriptor);

/* What C does when translated code calls out, on a stack of its own. Returns where to go on. */
const void *serve_call_out(struct machine *machine);

/* Acts on what other threads, or this one while it ran the program's own code, have changed. */
void catch_up(struct translator *translator);

/* What C does for a site whose inline check has failed. */

/*
 * Records the access at machine.site_address, redirects that address, and readies the site for the
 * next. False, with nothing recorded, if the access needs the stepper.
 */
bool site_settle(struct translator *translator, struct site *site);

/* The access at `address` was counted, but has faulted. */
void site_take_back(struct translator *translator, struct site *site, uint64_t address);

/* The one that holds the address, or NULL if the access needs the stepper. */
const struct window *site_window(struct translator *translator, struct site *site,
                                 uint64_t address);

/* Of a load in its counted window, from the frame that the program is in. */
struct trace_load_source site_source(struct translator *translator, struct site *site);

/* Lets its code go on from what C has added to its strand. */
void site_count_inline(struct translator *translator, struct site *site);

/* Empties every window, so that each site asks before its next access. */
void sites_forget(struct translator *translator);

/* Call before translated code runs again: it must not raise the count of a run that has ended. */
static inline void sites_follow_era(struct translator *translator)
{
    journal_follow(&translator->tables->journal, translator->recorder);
    if (translator->windows_era != translator->recorder->era)
        sites_forget(translator);
}
