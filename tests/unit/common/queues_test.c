/* The test plays a kernel newer than any, which accepts what today's refuses. */
#include "common/queues.h"

#include <criterion/criterion.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <string.h>

#if READSCOPE_CAN_RECORD

enum {
    RING = 5
};

static struct queues queues;
static const char *said = "";
static struct shared {
    uint32_t head, tail, completed, order[1];
    struct io_uring_cqe completion;
} shared;
static struct io_uring_sqe entry;
static bool hides_rings;

static bool copy_in(void *to, uintptr_t from, size_t size)
{
    bool is_hidden = hides_rings && from - (uintptr_t)&shared < sizeof shared;
    return !is_hidden && memcpy(to, (const void *)from, size);
}

static void gap(void *context, const char *detail)
{
    (void)context;
    said = detail;
}

static void submitting(void *context, uintptr_t address, uint32_t ordinal)
{
    (void)context, (void)address, (void)ordinal;
}

static void stop_guarding(const char *why)
{
    (void)why;
}

static const struct queue_host HOST = {.queues = &queues,
                                       .stop_guarding = stop_guarding,
                                       .copy_in = copy_in,
                                       .gap = gap,
                                       .submitting = submitting};

static void set_up(uint32_t flags)
{
    struct io_uring_params parameters = {
        .sq_entries = 1,
        .cq_entries = 1,
        .flags = flags,
        .features = IORING_FEAT_SINGLE_MMAP,
        .sq_off = {.tail = offsetof(struct shared, tail), .array = offsetof(struct shared, order)},
        .cq_off = {.tail = offsetof(struct shared, completed),
                   .cqes = offsetof(struct shared, completion)}};
    queues_after(&HOST, SYS_io_uring_setup, (long[6]){1, (long)&parameters}, RING);
    queues_mapped(&queues, RING, IORING_OFF_SQ_RING, (uintptr_t)&shared);
    queues_mapped(&queues, RING, IORING_OFF_SQES, (uintptr_t)&entry);
}

static void enter(uint32_t count, uint32_t flags)
{
    const long call[6] = {RING, count, 0, flags};
    set_up(0);
    shared.tail = 1;
    queues_before(&HOST, SYS_io_uring_enter, call);
    shared.head = shared.completed = 1;
    queues_after(&HOST, SYS_io_uring_enter, call, count);
}

static void tear_down(void)
{
    queues_free(&queues);
}

TestSuite(queues, .fini = tear_down);

Test(queues, what_is_known_is_quiet)
{
    enter(1, IORING_ENTER_GETEVENTS);
    cr_expect_str_empty(said);
}

Test(queues, unknown_setup_flag)
{
    set_up(1 << 21);
    cr_expect(strstr(said, "set-up flag"));
}

Test(queues, unknown_enter_flag)
{
    enter(1, 1 << 8);
    cr_expect(strstr(said, "io_uring_enter took a flag"));
}

Test(queues, unknown_opcode)
{
    entry.opcode = 65;
    enter(1, 0);
    cr_expect(strstr(said, "opcode or flag"));
}

Test(queues, unknown_entry_flag)
{
    entry.flags = 1 << 7;
    enter(1, 0);
    cr_expect(strstr(said, "opcode or flag"));
}

Test(queues, unknown_registration)
{
    queues_after(&HOST, SYS_io_uring_register, (long[6]){RING, 38}, 0);
    cr_expect(strstr(said, "io_uring_register"));
}

Test(queues, entries_that_no_call_submitted)
{
    enter(0, 0);
    cr_expect(strstr(said, "unseen"));
}

Test(queues, a_ring_that_cannot_be_read)
{
    hides_rings = true;
    enter(1, 0);
    cr_expect(strstr(said, "cannot be read"));
}

Test(queues, bytes_of_a_ring_are_found_by_its_descriptor)
{
    struct ring_place place;
    set_up(0);
    cr_assert(queues_locate(&queues, (uintptr_t)&entry.len, sizeof entry.len, &place));
    cr_expect(place.fd == RING && place.offset == IORING_OFF_SQES &&
              place.within == offsetof(struct io_uring_sqe, len));
    cr_assert(queues_locate(&queues, (uintptr_t)&shared.completion, 16, &place));
    cr_expect(place.offset == IORING_OFF_CQ_RING &&
              place.within == offsetof(struct shared, completion));
    cr_expect_not(queues_locate(&queues, (uintptr_t)&entry.len, sizeof entry, &place));
    queues_closed(&queues, RING);
    cr_expect_not(queues_locate(&queues, (uintptr_t)&entry, 1, &place));
}

Test(queues, unknown_aio_opcode)
{
    const uint32_t completions[] = {0, 4, 0, 0, 0xa10a10a1, 0, 0, 0};
    const struct iocb request = {.aio_lio_opcode = IOCB_CMD_PWRITEV + 1}, *list = &request;
    const long call[6] = {(long)completions, 1, (long)&list};
    queues_before(&HOST, SYS_io_submit, call);
    queues_after(&HOST, SYS_io_submit, call, 1);
    queues_flush(&HOST);
    cr_expect(strstr(said, "kernel AIO"));
}

#endif
