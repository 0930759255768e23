#include "analyzer/base/error.h"
#include "analyzer/base/globs.h"
#include "analyzer/base/units.h"

#include <criterion/criterion.h>

Test(units, sizes)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } GOOD[] = {{"4096", 4096},   {"64k", 65536},     {"64KiB", 65536},
                {"5MB", 5000000}, {"5 mib", 5 << 20}, {"1.5G", 3 << 29},
                {"2kB", 2000},    {" 7 B ", 7},       {"18446744073709551615", UINT64_MAX},
                {"0", 0}};
    static const char *const BAD[] = {"",     "k",   "-1",   "1.5",    "5 MBs",
                                      "0x10", "nan", "1,5k", "99999P", "18446744073709551616"};
    uint64_t bytes;
    for (size_t i = 0; i < G_N_ELEMENTS(GOOD); i++)
        cr_assert(parse_size(GOOD[i].text, &bytes, NULL) && bytes == GOOD[i].bytes, "%s",
                  GOOD[i].text);
    for (size_t i = 0; i < G_N_ELEMENTS(BAD); i++)
        cr_assert_not(parse_size(BAD[i], &bytes, NULL), "%s", BAD[i]);
}

Test(units, durations_and_percentages)
{
    double value;
    cr_assert(parse_duration("1.5", &value, NULL) && value == 1.5);
    cr_assert(parse_duration("-250ms", &value, NULL) && value == -0.25);
    cr_assert(parse_duration("2m", &value, NULL) && value == 120);
    cr_assert_not(parse_duration("1e30", &value, NULL) || parse_duration("3 days", &value, NULL));
    cr_assert(parse_percentage("5%", &value, NULL) && value == 0.05);
    cr_assert_not(parse_percentage("-5%", &value, NULL) || parse_percentage("inf", &value, NULL));
}

Test(units, rounding_never_shows_the_next_unit_or_hides_a_remainder)
{
    g_autofree char *shown = g_strjoin(
        "|", human_size(1023).text, human_size((1 << 20) - 1).text, human_size(UINT64_MAX).text,
        human_count(1234567).text, human_duration(0.9999).text, human_duration(125).text,
        human_percentage(1e-9).text, human_percentage(0.99999).text, NULL);
    cr_assert_str_eq(shown, "1023 B|1.00 MiB|16.0 EiB|1,234,567|1.00 s|2m 05s|<0.1%|>99.9%");
}

Test(globs, a_slash_chooses_between_name_and_path)
{
    cr_assert(glob_matches("*.h5", "/data/run/a.h5"));
    cr_assert(glob_matches("/data/*", "/data/run/a.h5"));
    cr_assert(glob_matches("a[1].h5", "/data/a[1].h5"));
    cr_assert_not(glob_matches("run*", "/data/run/a.h5"));
    cr_assert_not(glob_matches("run/*", "/data/run/a.h5"));
}

Test(suggest, near_words_only)
{
    static const char *const WORDS[] = {"record", "report", "run", "simulate", NULL};
    cr_assert_str_eq(suggest_word("reprot", WORDS), "report");
    cr_assert_str_eq(suggest_word("sim", WORDS), "simulate");
    cr_assert_null(suggest_word("banana", WORDS));
}
