#include "analyzer/timeline/timeline.h"

#include <criterion/criterion.h>
#include <math.h>

#define SECOND UINT64_C(1000000000)

/* 10 W from 1 s, 30 W from 3 s, unreadable from 5 s, and 20 W from 7 s. */
static struct power_use use_between(double start_s, double end_s)
{
    static const double watts[] = {10, 30, NAN, 20};
    g_autoptr(GArray) readings = g_array_new(false, false, sizeof(struct power_reading));
    for (size_t i = 0; i < G_N_ELEMENTS(watts); i++)
        power_add_sample(readings, &(struct trace_sample){(1 + 2 * i) * SECOND, .metric = "pwr",
                                                          .value = watts[i]});
    g_autoptr(GArray) windows = g_array_new(false, false, sizeof(struct trace_window));
    struct trace_window window = {(uint64_t)(start_s * SECOND), (uint64_t)(end_s * SECOND)};
    g_array_append_val(windows, window);
    return power_use_over(&(struct timeline_device){.readings = readings}, windows);
}

Test(power, readings_hold_until_the_next_and_gaps_have_no_energy)
{
    struct power_use use = use_between(0, 8);
    cr_expect_eq(use.joules, 2 * 10 + 2 * 30 + 20);
    cr_expect_eq(use.samples, 3);
    cr_expect_eq(use.peak_watts, 30);
    cr_expect_eq(use.mean_watts, 20);
}

Test(power, a_window_takes_nothing_from_the_phase_before)
{
    cr_expect_eq(use_between(2, 4).joules, 2 * 30);
}

Test(power, a_window_with_no_reading_takes_the_last)
{
    struct power_use use = use_between(1.5, 2);
    cr_expect_eq(use.joules, 5);
    cr_expect_eq(use.samples, 0);
    cr_expect_eq(use.peak_watts, 10);
}

Test(power, unknown_is_not_zero)
{
    cr_expect(isnan(use_between(0, 1).joules));
    cr_expect(isnan(use_between(5.5, 6).joules));
}
