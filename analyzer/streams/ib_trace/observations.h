/* How late each sensor's data arrived, and how old it was when it was used. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct ib_request;

struct ib_sample {
    double ms;
    int64_t written_ns;
    const struct ib_request *request; /* or NULL */
    bool structured;
    bool twinned;
};

struct ib_observation {
    const char *key;
    GArray *transport; /* struct ib_sample, in the input's order */
    GArray *age;
};

struct ib_observation *ib_observation_new(const char *key);
void ib_observation_free(void *observation);

/* Where a sample was logged in both forms, drops the one that is not structured. */
void ib_samples_drop_twins(GArray *samples);
