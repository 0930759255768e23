/* Seeded memory calls on one arena, with a model of which file page is where. */
#include "case.h"
#include <stdbool.h>

enum {
    PAGES = 48,
    LONGEST = 6,
    ROUNDS = 400,
    NOT_THE_FILE = -1
};

static char *arena;
static struct page {
    long offset;
    int protection;
} pages[PAGES];
static unsigned seed;
static int fd, sink;
static long loads;

static int below(int limit)
{
    return rand_r(&seed) % limit;
}

static int any_protection(void)
{
    static const int CHOICES[] = {PROT_NONE, PROT_READ, PROT_READ, PROT_READ | PROT_WRITE};
    return CHOICES[below(4)];
}

static void place(int first, int count, long offset, int protection)
{
    int flags = MAP_FIXED | (below(2) ? MAP_PRIVATE : MAP_SHARED);
    if (offset == NOT_THE_FILE)
        flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS;
    MUST(mmap(arena + first * PAGE, count * PAGE, protection, flags, fd, offset < 0 ? 0 : offset) !=
         MAP_FAILED);
    for (int i = 0; i < count; i++)
        pages[first + i] = (struct page){offset < 0 ? offset : offset + i * PAGE, protection};
}

static void protect(int first, int count)
{
    int protection = any_protection();
    MUST(mprotect(arena + first * PAGE, count * PAGE, protection) == 0);
    for (int i = 0; i < count; i++)
        pages[first + i].protection = protection;
}

/* One page, which is one of the kernel's mappings however its neighbours were joined. */
static void move_and_grow(int from, int to, int count)
{
    struct page moved = pages[from];
    if ((from >= to && from < to + count) || moved.offset > 200 * PAGE)
        return;
    MUST(mremap(arena + from * PAGE, PAGE, count * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
                arena + to * PAGE) != MAP_FAILED);
    place(from, 1, NOT_THE_FILE, PROT_NONE);
    for (int i = 0; i < count; i++)
        pages[to + i] = (struct page){moved.offset < 0 ? moved.offset : moved.offset + i * PAGE,
                                      moved.protection};
}

static void use(int page)
{
    long at = below(PAGE - 8);
    char *address = arena + page * PAGE + at;
    bool by_kernel = !pages[page].protection || below(2);
    if (pages[page].protection & PROT_WRITE)
        *(volatile char *)(address + 1) = below(256);
    show(by_kernel ? (uint64_t)pwrite(sink, address, 8, 0) : load8(address));
    if (pages[page].protection && pages[page].offset != NOT_THE_FILE) {
        expect("load", pages[page].offset + at, 8);
        loads++;
    }
}

static void shuffle(unsigned start)
{
    seed = start;
    fd = open_data(O_RDWR);
    sink = open(".", O_TMPFILE | O_RDWR, 0600);
    arena = mmap(NULL, PAGES * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    place(0, PAGES, 0, PROT_READ);
    for (int round = 0; round < ROUNDS; round++) {
        int first = below(PAGES - LONGEST), count = 1 + below(LONGEST), choice = below(8);
        if (choice < 2)
            place(first, count, below(200) * PAGE, any_protection());
        else if (choice == 2 && munmap(arena + first * PAGE, count * PAGE) == 0)
            place(first, count, NOT_THE_FILE, any_protection());
        else if (choice < 5)
            protect(first, count);
        else if (choice < 7)
            move_and_grow(below(PAGES), first, count);
        else
            show(madvise(arena + first * PAGE, count * PAGE, MADV_DONTNEED));
        use(first);
        use(below(PAGES));
    }
    expect_loads(loads);
}

static void first_seed(void)
{
    shuffle(1);
}

static void second_seed(void)
{
    shuffle(2);
}

CASES(CASE(first_seed), CASE(second_seed))
