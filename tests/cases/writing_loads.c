/* Writes between loads, which the ptrace engine's runtime makes with no stop. */
/* Build with: -static */
/* Run with: ptrace ptrace-duration */
#include "case.h"

#include <sys/time.h>

enum {
    ROUNDS = 40
};

static const char *map;
static int ends[2];
static volatile long loads;

static void load_next(void)
{
    load8(map + 8 * loads++);
}

static void begin(void)
{
    map = map_data(PROT_READ, MAP_PRIVATE);
    MUST(pipe(ends) == 0);
}

static void tell(void)
{
    expect("load", 0, 8 * loads);
    expect_loads(loads);
}

static void load_in_handler(int number)
{
    (void)number;
    load_next();
}

static void load_and_drain(int number)
{
    static char page[PAGE];
    load_in_handler(number);
    MUST(read(ends[0], page, PAGE) == PAGE);
}

/* Each write waits for room, until a timer's handler makes some. */
static void write_to_a_full_pipe(int flags)
{
    static const char page[PAGE];
    begin();
    MUST(fcntl(ends[1], F_SETPIPE_SZ, PAGE) == PAGE && write(ends[1], page, PAGE) == PAGE);
    const struct sigaction action = {.sa_handler = load_and_drain, .sa_flags = flags};
    MUST(sigaction(SIGALRM, &action, NULL) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        load_next();
        MUST(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 2000}, NULL) == 0);
        for (int turn = 0; turn < 3; turn++)
            load8(map + PAGE);
        long result = write(ends[1], page, PAGE);
        if (result < 0 && errno == EINTR && !(flags & SA_RESTART))
            result = write(ends[1], page, PAGE);
        MUST(result == PAGE);
    }
    expect("load", 0, 8 * loads);
    expect("load", PAGE, 8);
    expect_loads(loads + 3L * ROUNDS);
}

static void that_a_signal_interrupts(void)
{
    write_to_a_full_pipe(0);
}

static void that_a_signal_restarts(void)
{
    write_to_a_full_pipe(SA_RESTART);
}

static void that_raise_a_signal(void)
{
    begin();
    close(ends[0]);
    signal(SIGPIPE, load_in_handler);
    for (long round = 1; round <= ROUNDS; round++) {
        load_next();
        MUST(write(ends[1], "x", 1) == -1 && errno == EPIPE && loads == 2 * round);
    }
    tell();
}

static void of_the_mapping_itself(void)
{
    begin();
    for (int round = 0; round < ROUNDS; round++) {
        load_next();
        MUST(write(ends[1], "x", 1) == 1 && write(ends[1], map + 8 * loads++, 8) == 8);
    }
    tell();
}

CASES(CASE(that_a_signal_interrupts), CASE(that_a_signal_restarts), CASE(that_raise_a_signal),
      CASE(of_the_mapping_itself))
