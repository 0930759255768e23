/*
 * Decides how long to stay in translated code. Time is counted in fuel: backward and indirect
 * branches. Staying slows other code a little, and leaving costs a fault at the next load.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
struct pace {
    uint32_t tank;         /* the fuel last handed out */
    uint32_t idle;         /* burnt since the last access */
    uint32_t patience;     /* how much of that ends the stay */
    uint32_t translations; /* made since the last access */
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
