#include "tracer/loads/guards/table.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum {
    SPACE = 600
};

/* What each address holds; file 0 is nothing. */
static struct guard model[SPACE];

static void check_against_model(const struct guard_table *table)
{
    size_t runs = 0;
    uintptr_t end_below = 0;
    for (uintptr_t at = 0; at < SPACE; at++) {
        struct guard piece;
        bool found = guard_table_piece(table, at, at + 1, &piece);
        if (found != (model[at].file != 0) ||
            (found && (piece.file != model[at].file || piece.offset != model[at].offset)) ||
            (!found && guard_table_end_below(table, at) != end_below))
            cr_assert_fail("wrong answer at %zu", (size_t)at);
        runs += found && !(at && model[at - 1].file == piece.file &&
                           model[at - 1].offset + 1 == piece.offset);
        end_below = found ? at + 1 : end_below;
    }
    cr_assert_eq(table->count, runs, "neighbours that continue each other are joined");
}

Test(guard_table, agrees_with_a_model)
{
    struct guard_table table = {0}, copy;
    unsigned seed = 1;
    for (int round = 0; round < 3000; round++) {
        uintptr_t start = rand_r(&seed) % SPACE;
        uintptr_t end = start + rand_r(&seed) % (round % 100 ? 5 : 200);
        struct guard guard = {.start = start,
                              .end = end < SPACE ? end : SPACE,
                              .file = rand_r(&seed) % 3,
                              .offset = start + rand_r(&seed) % 2};
        cr_assert(guard.file ? guard_table_put(&table, guard)
                             : guard_table_remove(&table, guard.start, guard.end));
        for (uintptr_t at = start; at < guard.end; at++)
            model[at] = (struct guard){.file = guard.file, .offset = guard.offset + at - start};
        check_against_model(&table);
    }
    cr_assert(guard_table_copy(&copy, &table));
    guard_table_free(&table);
    check_against_model(&copy);
    guard_table_free(&copy);
}
