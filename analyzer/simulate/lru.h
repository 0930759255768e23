/* A set of block numbers that forgets the least recently used. Memory follows its contents. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct lru;

/* `capacity` is at least 1. */
struct lru *lru_new(uint32_t capacity);
void lru_free(struct lru *lru);

/* Makes this block the most recently used. Returns whether it was there already. */
bool lru_touch(struct lru *lru, uint64_t block);
