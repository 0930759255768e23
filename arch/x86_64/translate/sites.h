/* What C does for a site whose inline check has failed. */
#pragma once

#include "arch/x86_64/translate/cache.h"

static inline bool site_has_opmask(const struct site *site)
{
    return needs_vector_state(&site->instruction) &&
           site->instruction.lanes.mask_source == MASK_OPMASK;
}

/*
 * Records the access at machine.site_address, redirects that address, and readies the site for the
 * next. False, with nothing recorded, if the access needs the stepper.
 */
bool site_settle(struct translator *translator, struct site *site);

/* The access at `address` was counted, but has faulted. */
void site_take_back(struct site *site, uint64_t address);

/* Empties every window, so that each site asks before its next access. */
void sites_forget(struct translator *translator);

/* Call before translated code runs again: it must not raise the count of a run that has ended. */
static inline void sites_follow_era(struct translator *translator)
{
    if (translator->windows_era != translator->recorder->era)
        sites_forget(translator);
}
