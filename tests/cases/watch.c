/* readscope_watch, with no option given. */
/* Run with: fast step */
/* Build with: -Wl,-z,separate-code */
#include "case.h"
#include "preload/readscope.h"

static char *filled(size_t size)
{
    char *buffer = malloc(size);
    MUST(buffer);
    memset(buffer, 1, size);
    return buffer;
}

static void a_few_bytes(void)
{
    char *buffer = filled(64);
    errno = 0;
    readscope_watch(buffer + 16, 20, data_path, 1000);
    show(errno);
    show(load8(buffer) + load8(buffer + 16) + load8(buffer + 32));
    expect("load", 1000, 8);
    expect("load", 1016, 4);
    expect_loads(2);
}

static void by_a_relative_path(void)
{
    char *buffer = filled(3 * PAGE);
    MUST(symlink(data_path, "link") == 0);
    readscope_watch(buffer, 3 * PAGE, "link", 0);
    show(load8(buffer + PAGE));
    expect("load", PAGE, 8);
}

static void two_on_one_page(void)
{
    char *first = filled(100), *second = filled(100);
    readscope_watch(first, 100, data_path, 0);
    readscope_watch(second, 100, data_path, 5000);
    show(load8(first));
    free(first);
    show(load8(second));
    expect("load", 0, 8);
    expect("load", 5000, 8);
    expect_loads(2);
}

static void watched_again_and_no_longer(void)
{
    char *buffer = filled(PAGE);
    for (long offset = 0; offset < 300; offset += 100) {
        readscope_watch(buffer, PAGE, data_path, offset);
        show(load8(buffer));
        expect("load", offset, 8);
    }
    readscope_watch(buffer, PAGE, NULL, 0);
    show(load8(buffer + 8));
    expect_loads(3);
}

static void past_the_end_of_the_file(void)
{
    char *buffer = filled(100);
    readscope_watch(buffer, 100, data_path, DATA_SIZE - 4);
    show(load8(buffer) + load8(buffer + 50));
    expect("load", DATA_SIZE - 4, 4);
    expect_loads(1);
}

static void read_only_data(void)
{
    _Alignas(PAGE) static const char EMBEDDED[PAGE] = "a copy that was built into the program";
    readscope_watch(EMBEDDED, sizeof EMBEDDED, data_path, 0);
    show(load8(EMBEDDED + 2));
    expect("load", 2, 8);
    expect_loads(1);
}

CASES(CASE(a_few_bytes), CASE(by_a_relative_path), CASE(two_on_one_page),
      CASE(watched_again_and_no_longer), CASE(past_the_end_of_the_file), CASE(read_only_data))
