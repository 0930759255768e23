#include "tracer/loads/guards/engine.h"

enum {
    REPORTED_EVERY_NS = 1000000,
    LONGEST_DELIVERY_NS = 10000, /* of a signal or a stop, there and back */
    LONGEST_STEP_NS = 50000,     /* any more went to the disk or another process */
    SAMPLED_ONE_IN = 17,         /* a prime, so that no loop keeps in step with it */
    LONGEST_SAMPLE_NS = 100000,
    UNTIMED_PART_NS = 15,
};

static struct meter *own_meter(void)
{
    return &guard_host->thread()->meter;
}

static void spend(struct meter *meter, uint64_t cost_ns, uint64_t now_ns)
{
    meter->spent_ns += cost_ns;
    meter->since_ns = meter->since_ns ?: now_ns - meter->spent_ns;
    if (now_ns - meter->since_ns < REPORTED_EVERY_NS)
        return;
    struct trace_stream *stream = host_stream();
    if (stream) {
        struct trace_file_header *header = stream->writer->header;
        trace_add_overhead(header, meter->since_ns, now_ns, meter->spent_ns);
        if (meter->file) {
            __atomic_fetch_or(&header->flags, TRACE_LOADED_EXACTLY, __ATOMIC_RELAXED);
            costly_charge(meter->file, meter->spent_ns, header, now_ns);
        }
    }
    meter->spent_ns = meter->file = 0;
    meter->since_ns = now_ns;
}

/* The kernel's part cannot be timed, but the shortest gap between two signals holds little else. */
void meter_enter(bool is_mid_step)
{
    struct meter *meter = own_meter();
    meter->entered_ns = host_time_ns();
    uint64_t gap_ns = meter->entered_ns - meter->left_ns;
    meter->least_gap_ns = MIN(meter->least_gap_ns ?: LONGEST_DELIVERY_NS, gap_ns);
    meter->spent_ns +=
        meter->delivery_ns
            ?: MIN(gap_ns, is_mid_step ? LONGEST_STEP_NS : meter->least_gap_ns * 3 / 2);
}

void meter_leave(void)
{
    struct meter *meter = own_meter();
    meter->left_ns = host_time_ns();
    if (meter->entered_ns)
        spend(meter, meter->left_ns - meter->entered_ns, meter->left_ns);
    meter->entered_ns = 0;
}

uint64_t meter_begin_sample(void)
{
    return ++own_meter()->skipped % SAMPLED_ONE_IN ? 0 : host_time_ns();
}

void meter_end_sample(uint64_t began_ns)
{
    if (!began_ns)
        return;
    uint64_t now_ns = host_time_ns(), took_ns = MIN(now_ns - began_ns, LONGEST_SAMPLE_NS);
    spend(own_meter(), (took_ns + UNTIMED_PART_NS) * SAMPLED_ONE_IN, now_ns);
}

void meter_spend(uint64_t cost_ns)
{
    spend(own_meter(), cost_ns, host_time_ns());
}

void meter_loaded(uint32_t file, uint64_t cost_ns)
{
    struct meter *meter = own_meter();
    meter->file = file;
    meter->spent_ns += cost_ns;
}
