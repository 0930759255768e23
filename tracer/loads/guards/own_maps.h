/* What the kernel says of this process's mappings. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct own_mapping {
    uintptr_t start, end;
    int protection;
    bool is_main_stack;
    bool has_file;
};

/* Locked, for its buffer. False if nothing is mapped at `address`, or /proc is out of reach. */
bool own_maps_find(uintptr_t address, struct own_mapping *mapping);
