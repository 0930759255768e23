#include "analyzer/streams/kernels/reading.h"

#include <criterion/criterion.h>
#include <glib.h>

static struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

static void expect_nanoseconds(const char *microseconds, int64_t expected)
{
    int64_t ns;
    cr_assert(slice_to_scaled(slice_of(microseconds), 3, &ns), "%s", microseconds);
    cr_expect_eq(ns, expected, "%s", microseconds);
}

Test(slice, scaled_numbers_are_exact_where_a_double_is_not)
{
    expect_nanoseconds("1739836029603752.847", 1739836029603752847);
    expect_nanoseconds("12", 12000);
    expect_nanoseconds("0.0015", 2);
    expect_nanoseconds("1.5e3", 1500000);
    expect_nanoseconds("-4e-05", 0);
}

Test(slice, what_is_not_a_number_is_refused)
{
    static const char *const texts[] = {"", ".", "-", "1e", "1,5", "1.2.3", "0x10", "1e1e1", "=1"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        int64_t integer;
        double real;
        cr_expect_not(slice_to_scaled(slice_of(texts[i]), 3, &integer), "%s", texts[i]);
        cr_expect_not(slice_to_integer(slice_of(texts[i]), &integer), "%s", texts[i]);
        cr_expect_not(slice_to_double(slice_of(texts[i]), &real), "%s", texts[i]);
    }
    int64_t integer;
    cr_expect_not(slice_to_integer(slice_of("9223372036854775807"), &integer));
}

Test(slice, doubles_agree_with_strtod)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        g_autofree char *text = g_strdup_printf("%.*f", g_rand_int_range(random, 0, 16),
                                                g_rand_double_range(random, -1000, 1000));
        double value;
        cr_assert(slice_to_double(slice_of(text), &value) && value == g_ascii_strtod(text, NULL),
                  "%s", text);
    }
}

static void expect_kernel(const char *arguments, const char *name)
{
    cr_expect(slice_is(kernel_name_trimmed(kernel_name_in_arguments(slice_of(arguments))), name),
              "%s", arguments);
}

Test(kernel_names, parentheses_nest_or_fail_to)
{
    expect_kernel("( kernel(f<g()::{lambda(int)#1}>(int)) f(0x1) stream(1))",
                  "f<g()::{lambda(int)#1}>(int)");
    expect_kernel("( kernel(shortened(int, fl) function_address(0x1))", "shortened(int, fl");
    expect_kernel("( my_kernel(no) kernel(yes.kd))", "yes");
    expect_kernel("( f(0x1) stream(1))", "");
}
