#include "arch/shared/translate/cache.h"

enum {
    SMALL_TANK = 16,
    FULL_TANK = 256,
    SLOW_TANK_NS = 200000, /* loads are stamped with the time of the last refuelling */
    PATIENCE = 1024,       /* costs about as much as a fault */
    FUEL_PER_TRANSLATION = 8,
    MOST_BRIEF_STAYS = 255,
};

static uint32_t full_patience(const struct pace *pace)
{
    return PATIENCE << pace->dearness;
}

uint32_t pace_enter(struct pace *pace, uint64_t now_ns)
{
    if (pace->fruitful) {
        pace->brief_stays = pace->brief_to_come = 0;
    } else if (pace->idle >= full_patience(pace)) {
        if (pace->brief_stays < MOST_BRIEF_STAYS)
            pace->brief_stays = 2 * pace->brief_stays + 1;
        pace->brief_to_come = pace->brief_stays;
    }
    pace->patience = pace->brief_to_come ? SMALL_TANK : full_patience(pace);
    pace->brief_to_come -= pace->brief_to_come != 0;
    pace->fruitful = pace->refuelled = false;
    pace->idle = pace->translations = 0;
    pace->refuelled_ns = now_ns;
    return pace->tank = SMALL_TANK;
}

/* The first tank says nothing: it holds the access that faulted. */
uint32_t pace_refuel(struct pace *pace, bool accessed, uint64_t now_ns)
{
    if (accessed && pace->refuelled) {
        pace->fruitful = true;
        pace->patience = full_patience(pace);
    }
    if (accessed)
        pace->idle = pace->translations = 0;
    else
        pace->idle += pace->tank;
    if (pace->idle >= pace->patience)
        return 0;

    if (now_ns - pace->refuelled_ns > SLOW_TANK_NS || pace->patience < PATIENCE)
        pace->tank = SMALL_TANK;
    else if (pace->tank < FULL_TANK)
        pace->tank *= 2;
    pace->refuelled = true;
    pace->refuelled_ns = now_ns;
    return pace->tank;
}

bool pace_allows_translation(struct pace *pace, bool accessed)
{
    return accessed || ++pace->translations * FUEL_PER_TRANSLATION <= pace->patience;
}
