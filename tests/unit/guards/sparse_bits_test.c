#include "tracer/loads/guards/sparse_bits.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

enum {
    SPACE = 700
};

Test(sparse_bits, agrees_with_a_model_across_a_branch_boundary)
{
    const uint64_t base = (5ULL << 34) - SPACE / 2;
    struct sparse_bits bits = {0};
    bool model[SPACE] = {0};
    unsigned seed = 1;
    for (int round = 0; round < 3000; round++) {
        size_t start = rand_r(&seed) % SPACE, size = rand_r(&seed) % (SPACE - start) % 200;
        bool value = rand_r(&seed) % 2;
        if (value)
            cr_assert(sparse_bits_set(&bits, base + start, base + start + size));
        else
            sparse_bits_clear(&bits, base + start, base + start + size);
        memset(model + start, value, size);

        size_t at = rand_r(&seed) % SPACE, first = at, end = at;
        while (first > 0 && model[first - 1] == model[at])
            first--;
        while (end < SPACE && model[end] == model[at])
            end++;
        cr_assert_eq(sparse_bits_has(&bits, base + at), model[at]);
        cr_assert_eq(sparse_bits_run_start(&bits, base + at, base), base + first);
        cr_assert_eq(sparse_bits_run_end(&bits, base + at, base + SPACE), base + end);
    }
}

Test(sparse_bits, clears_whole_leaves)
{
    struct sparse_bits bits = {0};
    cr_assert(sparse_bits_set(&bits, 0, 4 << 20));
    sparse_bits_clear(&bits, 10, (3 << 20) + 7);
    cr_assert_eq(sparse_bits_run_end(&bits, 0, UINT32_MAX), 10);
    cr_assert_eq(sparse_bits_run_end(&bits, 10, UINT32_MAX), (3 << 20) + 7);
}
