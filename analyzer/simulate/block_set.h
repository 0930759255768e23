/* A set of block numbers that only grows: a bitmap of which only the parts in use exist. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct block_set;

struct block_set *block_set_new(void);
void block_set_free(struct block_set *set);
uint64_t block_set_count(const struct block_set *set);

/*
 * Adds the first run of blocks in [*first, beyond) that the set lacks. Moves `*first` to its start
 * and returns its length, which is 0 if there is none.
 */
uint64_t block_set_add_next_run(struct block_set *set, uint64_t *first, uint64_t beyond);
