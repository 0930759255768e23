/* The layouts and requests of recent io_urings. */
/* Run with: fast ptrace */
#include "any_ring.h"

static void rewinding(void)
{
    int fd = open_data(O_RDONLY);
    struct any_ring ring = ring_with(SQ_REWIND);
    for (long i = 0; i < 20; i++) {
        struct io_uring_sqe entries[3];
        for (long j = 0; j <= i % 3; j++) {
            entries[j] = read_entry(fd, 0, i * 100 + j, 10 + j);
            expect("read", i * 100 + j, 10 + j);
        }
        MUST(ring_run(&ring, entries, i % 3 + 1) > 0);
    }
}

/* The kernel stops at the entry that it refuses. */
static void rewinding_cut_short(void)
{
    int fd = open_data(O_RDONLY);
    struct any_ring ring = ring_with(SQ_REWIND);
    const struct io_uring_sqe entries[] = {
        read_entry(fd, 0, 1, 2), {.opcode = 200, .user_data = 7}, read_entry(fd, 0, 3, 4)};
    show(ring_run(&ring, entries, 3));
    expect("read", 1, 2);
    expect("read", 5, ring_run_one(&ring, read_entry(fd, 0, 5, 6)));
}

/* The second half of a wide entry is no request, whatever it looks like. */
static void mixed_widths(void)
{
    enum {
        WIDE_NOP = 63,
        WANTS_WIDE_COMPLETION = 1 << 5
    };
    int fd = open_data(O_RDONLY);
    struct any_ring ring = ring_with(SQE_MIXED | CQE_MIXED);
    for (long i = 0; i < 12; i++) {
        const struct io_uring_sqe entries[] = {
            {.opcode = WIDE_NOP, .rw_flags = i % 3 ? WANTS_WIDE_COMPLETION : 0, .user_data = 500},
            read_entry(fd, 0, 1000, 1),
            read_entry(fd, 0, i, 8),
            read_entry(fd, 0, DATA_SIZE - i, 50)};
        ring_run(&ring, entries, 4);
        expect("read", i, 8);
        expect("read", DATA_SIZE - i, i);
    }
}

static void file_passed_between_rings(void)
{
    struct any_ring from = ring_with(0), to = ring_with(0);
    ring_register_two(&from, open_data(O_RDONLY), -1);
    ring_register_two(&to, open(self_path, O_RDONLY), -1);
    MUST(ring_pass(&from, to.fd, 0) == 0 && ring_pass(&from, to.fd, PICK_A_SLOT) == 1);
    expect("read", 10, ring_run_one(&to, read_entry(0, IOSQE_FIXED_FILE, 10, 20)));
    expect("read", 30, ring_run_one(&to, read_entry(1, IOSQE_FIXED_FILE, 30, 40)));
}

static void requests_that_fail_hide_nothing(void)
{
    struct any_ring ring = ring_with(0);
    ring_register_two(&ring, -1, -1);
    MUST(ring_run_one(&ring, read_entry(1, IOSQE_FIXED_FILE, 0, 1)) == -EBADF);
    MUST(ring_run_one(&ring, (struct io_uring_sqe){.opcode = 200, .user_data = 7}) == -EINVAL);
}

CASES(CASE(rewinding), CASE(rewinding_cut_short), CASE(mixed_widths),
      CASE(file_passed_between_rings), CASE(requests_that_fail_hide_nothing))
