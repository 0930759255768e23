/* Every later version has to go on reading the stored baseline. */
#include "analyzer/gate/baseline.h"

#include "analyzer/gate/diff.h"
#include "analyzer/gate/verdict.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define EDITS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* `edits` has pairs of a text and what replaces it everywhere. */
static GString *stored_text(const char *const *edits)
{
    g_autofree char *contents = NULL;

    cr_assert(
        g_file_get_contents(SOURCE_DIR "/tests/data/baseline-v1.json", &contents, NULL, NULL));

    GString *text = g_string_new(contents);
    for (; edits && *edits; edits += 2)
        cr_assert(g_string_replace(text, edits[0], edits[1], 0), "%s", edits[0]);
    return text;
}

static struct snapshot *read_stored(const char *const *edits, struct baseline_settings *settings,
                                    GError **error)
{
    g_autoptr(GString) text = stored_text(edits);
    g_autoptr(Input) input = input_from_memory("b.json", text->str, text->len, NULL);

    return baseline_read(input, settings, error);
}

static char *list_changes(const GArray *changes, const char *const *keys)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        g_autofree char *place = change_place(change, keys);

        g_string_append_printf(text, "%s: %s; ", place, change->metric);
    }
    return g_string_free(text, false);
}

static void expect_breaches(const char *const *edits, const char *const *tolerance,
                            const char *expected)
{
    g_autoptr(BaselineSettings) settings = baseline_settings_new();
    g_autoptr(Snapshot) baseline = read_stored(NULL, settings, NULL);
    g_autoptr(Snapshot) run = read_stored(edits, settings, NULL);
    g_autoptr(GArray) tolerances = tolerances_parse(tolerance, NULL);
    g_autoptr(Verdict) verdict = verdict_new(run, false, NULL);

    cr_assert(verdict_apply_baseline(verdict, baseline, settings->metrics, tolerances, NULL));

    g_autofree char *breaches = list_changes(verdict->breaches, run->keys);
    cr_expect_str_eq(breaches, expected, "got %s", breaches);
}

Test(baseline, version_1_is_written_back_byte_for_byte)
{
    g_autoptr(BaselineSettings) settings = baseline_settings_new();
    g_autoptr(Snapshot) baseline = read_stored(NULL, settings, NULL);
    g_autoptr(GString) stored = stored_text(NULL);
    char *written = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&written, &size);

    baseline_write(out, "b.json", baseline, settings);
    fclose(out);
    cr_expect_str_eq(written, stored->str, "%s", written);
    free(written);
}

Test(baseline, damage_is_refused_by_name)
{
    static const char *const cases[][3] = {
        {"baseline\": 1", "baseline\": 2", "version 2"},
        {"readscope_baseline", "other", "not a baseline"},
        {"\"kind\": \"reads\"", "\"kind\": \"x\"", "kind"},
        {"[\"read_bytes\", \"reads\", \"requests\"]", "[]", "nothing to gate"},
        {"\"reads\": 98", "\"reads\": \"98\"", "row 6 has a figure that is not a number"},
        {"\"reads\": 98", "\"reads\": 1e999", "out of range"},
        {"/y", "/x", "row 6 repeats"},
        {"{\"phase\": \"idle\"}", "{\"file\": \"idle\"}", "row 2 has keys"},
        {"\"rows\"", "\"lines\"", "no rows"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(BaselineSettings) settings = baseline_settings_new();
        g_autoptr(GError) error = NULL;

        cr_assert_null(read_stored(EDITS(cases[i][0], cases[i][1]), settings, &error));
        cr_expect(g_str_has_prefix(error->message, "b.json") && strstr(error->message, cases[i][2]),
                  "%s", error->message);
    }
}

Test(growth, of_exactly_the_tolerance_passes)
{
    const char *const *edits = EDITS("\"reads\": 100,", "\"reads\": 107,");

    expect_breaches(edits, EDITS("7%"), "");
    expect_breaches(edits, EDITS("reads=7%", "0%"), "");
    expect_breaches(edits, EDITS("6.9%"), "phase read, file a.h5: reads; ");
}

Test(growth, of_one_object_fails_though_its_file_stays_within_bounds)
{
    expect_breaches(EDITS("\"reads\": 2}", "\"reads\": 4}"), EDITS("5%"),
                    "phase read, file a.h5, object /x: reads; ");
}

Test(growth, by_libhdf5s_read_ahead_is_not_blamed_on_a_neighbour)
{
    expect_breaches(EDITS("2000", "2400", "98000", "97600"), EDITS("0%"), "");
    expect_breaches(EDITS("2000", "2400", "98000", "99000", "100000", "101400"), EDITS("0%"),
                    "phase read, file a.h5, object /y: read_bytes; ");
}

Test(growth, a_phase_or_file_that_vanished_fails)
{
    expect_breaches(EDITS("\"idle\"", "\"rest\""), EDITS("0%"), "phase idle: present; ");
    expect_breaches(EDITS("\"file\": \"tmp*\"}, \"read_bytes\": 100, \"reads\": 1, \"requests\": 1",
                          "\"file\": \"b\"}"),
                    EDITS("0%"), "file tmp*: present; ");
}

Test(diff, puts_the_largest_change_first_whichever_way_it_goes)
{
    g_autoptr(BaselineSettings) settings = baseline_settings_new();
    g_autoptr(Snapshot) before = read_stored(NULL, settings, NULL);
    g_autoptr(Snapshot) after = read_stored(
        EDITS("2000", "2500", "98000", "90000", "\"reads\": 1,", "\"reads\": 9,"), settings, NULL);
    g_autoptr(Diff) diff = diff_new(before, after, false, NULL);
    g_autofree char *changes = list_changes(diff->changes, diff->keys);

    cr_expect_str_eq(changes, "phase read, file a.h5, object /y: read_bytes; "
                              "phase read, file a.h5, object /x: read_bytes; "
                              "phase read, file tmp*: reads; ");
}

Test(budget, splits_at_the_last_dot_and_takes_units)
{
    g_autoptr(GArray) budgets =
        budgets_parse(EDITS("v1.2=x.read_bytes=1.5MB", "s.p95_ms=0.5s", "k.gpu_ns=2us"), NULL);
    const struct budget *parsed = (const struct budget *)budgets->data;

    cr_expect_str_eq(parsed[0].row, "v1.2=x");
    cr_expect_str_eq(parsed[0].metric, "read_bytes");
    cr_expect_eq(parsed[0].limit, 1500000);
    cr_expect_eq(parsed[1].limit, 500);
    cr_expect_float_eq(parsed[2].limit, 2000, 1e-6);
    cr_expect_null(budgets_parse(EDITS("reads=3"), NULL));
    cr_expect_null(budgets_parse(EDITS("p.reads=-1"), NULL));
    cr_expect_null(budgets_parse(EDITS("p.reads=nan"), NULL));
}
