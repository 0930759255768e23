/* Measures hostcpu and hostmem, for files whose writer does not. */
#pragma once

#include "analyzer/formats/spyre/snapshot.h"

struct host_meter {
    uint64_t busy_ticks, all_ticks;
    struct spyre_value cpu, memory; /* percent; the CPUs' are summed */
};

/* CPU use is over the time since the last call. The first call waits a moment to have one. */
void host_meter_update(struct host_meter *meter);

/* Adds the two values, unless the file has a host section. */
void host_meter_fill(const struct host_meter *meter, struct spyre_snapshot *snapshot);
