/* The tests in the code of a site; see site_code.c. They use up `one` and `two`. */
#pragma once

#include "arch/aarch64/translate/builder.h"

struct jumps {
    uint8_t *places[12];
    size_t count;
};

struct check {
    struct builder *builder;
    struct code *hot;
    struct site *site;
    enum gpr address, at_site, one, two; /* the displacement is left in `one` */
    struct jumps to_ask, to_other, to_single, to_sides;
    const uint8_t *count, *access;
};

#define IN_SITE(check, field) (check)->at_site, offsetof(struct site, field)

/* Tests `one`. */
void emit_jump_if(struct check *check, enum test test, struct jumps *jumps);

/* Leaves `value`, less a word of the site, in `one`. */
void emit_less(const struct check *check, enum gpr value, enum gpr at_site, size_t field);

/* `window` is its place in the site. */
void emit_jump_if_outside(struct check *check, size_t window, struct jumps *jumps);

/* These ask unless the load has the stack and lanes of the last, and the journal has room. */
void emit_test_likeness(struct check *check);

static inline struct journal *journal_of(const struct check *check)
{
    return &check->builder->translator->tables->journal;
}

void emit_test_room(struct check *check, const void *limit);
