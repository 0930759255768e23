/* A mapping handed to io_uring. */
/* Run with: fast step */
#include "ring.h"

static void written_out(void)
{
    char *map = map_data(PROT_READ, MAP_SHARED);
    show(ring_submit((struct io_uring_sqe){.opcode = IORING_OP_WRITE,
                                           .fd = open(".", O_TMPFILE | O_RDWR, 0600),
                                           .addr = (uintptr_t)map + 100,
                                           .len = 5000}));
    show(load8(map + 9000));
    expect("load", 100, 5000);
    expect("load", 9000, 8);
    expect_loads(2);
}

static void read_into(void)
{
    char *map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    expect("read", 700,
           ring_submit((struct io_uring_sqe){.opcode = IORING_OP_READ,
                                             .fd = open_data(O_RDONLY),
                                             .off = 700,
                                             .addr = (uintptr_t)map,
                                             .len = 64}));
    show(load8(map));
    expect("load", 0, 8);
    expect_loads(1);
}

CASES(CASE(written_out), CASE(read_into))
