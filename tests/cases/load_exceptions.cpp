/* C++ exceptions thrown from, and through, code that is loading. */
/* Run with: fast step */
#include "case.h"
#include <stdexcept>

static const long TURNS = 300;
static char *map;
static uint64_t digest;

struct LoadsWhenUnwound {
    long turn;
    ~LoadsWhenUnwound()
    {
        digest = digest * 31 + load8(map + 16 * turn + 8);
    }
};

__attribute__((noinline)) static void throw_from(long turn, int depth)
{
    if (depth < 0)
        return;
    if (depth > 0)
        throw_from(turn, depth - 1);
    uint64_t value = load8(map + 16 * turn);
    if (value % 2)
        throw value;
    throw std::runtime_error(std::to_string(value));
}

static void thrown_between_loads(void)
{
    map = map_data(PROT_READ, MAP_PRIVATE);
    for (long turn = 0; turn < TURNS; turn++) {
        try {
            LoadsWhenUnwound cleanup{turn};
            throw_from(turn, turn % 4);
        } catch (uint64_t value) {
            digest += value;
        } catch (const std::exception &error) {
            digest += error.what()[0];
        }
    }
    show(digest);
    expect("load", 0, 16 * TURNS);
    expect_loads(2 * TURNS);
}

CASES(CASE(thrown_between_loads))
