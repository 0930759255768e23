/* What a device drew over stretches of a run. */
#pragma once

#include "analyzer/timeline/timeline.h"

/* A device at one moment. NaN is what it does not report. */
struct power_reading {
    int64_t time_ns;
    double watts, celsius, peak_memory, average_memory;
    bool is_gap; /* from here on, the file could not be read */
};

void power_add_sample(GArray *readings, const struct trace_sample *sample);

/* NaN is what no reading tells. */
struct power_use {
    uint64_t samples;
    int64_t measured_ns; /* the time that the energy is for */
    double joules, peak_watts, peak_celsius, peak_memory_bytes;
};

/* `windows` holds struct trace_window. */
struct power_use power_use_over(const struct timeline_device *device, const GArray *windows);
double power_mean_watts(struct power_use use);

/* To six places, which is below any meter's precision. */
double power_rounded(double value);

/* Summed over the devices, and rounded. */
double timeline_joules(const struct timeline *timeline, const GArray *windows);
