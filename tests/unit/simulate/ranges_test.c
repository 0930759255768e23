#include "analyzer/simulate/simulation.h"

#include <criterion/criterion.h>
#include <inttypes.h>

static void log_request(void *log, uint64_t offset, uint64_t length)
{
    g_string_append_printf(log, "%" PRIu64 "+%" PRIu64 " ", offset, length);
}

/* The ranges as "OFFSET+LENGTH ", then any warning; or the error. */
static char *outcome_of(const char *text)
{
    struct model model = model_of_fsspec(&cache_none, 0, false);
    g_autoptr(Simulation) simulation = simulation_new(&model, 1);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Input) input = input_from_memory("r.csv", text, strlen(text), NULL);

    simulation->listener = log_request;
    simulation->listener_context = log;
    if (!replay_ranges(simulation, input, 2000000, warnings, &error))
        return g_strdup(error->message);
    return g_strconcat(log->str, warnings->len ? warnings->pdata[0] : NULL, NULL);
}

Test(ranges, every_spelling_gives_the_same)
{
    static const char *const spellings[] = {
        "offset,length\n0,8\n1048576,1024\n",
        "0,8\n1048576,1024",
        "\xef\xbb\xbfOFFSET;Length\r\n\r\n0;8\r\n;\r\n1048576;1024\r\n\r\n",
        "sep=;\nReads of one file, 3 May 2024\n\noffset;length\n0;8\n1.048.576;1024,00\n",
        "length\tnote\toffset\n8\t\t0\n1024\ta, b\t1048576\n",
        "# from the log\n   0    8\n1048576 1024 \n",
        "# offset,length\n0,8\n0x100000,0x400\n",
        "id,\"Offset (bytes)\",Size\n1,0,8\n2,\"1,048,576\",\"1,024\"\n",
        "note,offset,length\n\"two,\n\"\"lines\"\"\",0,8\n,1048576,1024\n",
        "0.000000000000000000e+00 8e0\n1.048576000000000000e+06 1.024E+03\n",
        "read|0|8\nread|1048576|1024\n",
        "offset, length,\n0.0, 8.0,\noffset, length,\n1048576.0, 1024.0,\n",
        "offset;length\n0;8\n1\u00a0048\u00a0576;1 024\n",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autofree char *outcome = outcome_of(spellings[i]);

        cr_expect_str_eq(outcome, "0+8 1048576+1024 ", "%s gave %s", spellings[i], outcome);
    }
}

Test(ranges, faults_are_named_with_their_line)
{
    static const char *const cases[][3] = {
        {"", "r.csv", "no ranges"},
        {"offset,length\n", "r.csv", "no ranges"},
        {"offset,length\n0,8\n\nx,8\n", "4", "offset 'x' is not a whole number"},
        {"offset,length\n0,-8\n", "2", "negative"},
        {"0,8\n#DIV/0!,8\n", "2", "not a whole number"},
        {"0,1.25e+01\n", "1", "not a whole number"},
        {"-1,8\n", "1", "negative"},
        {"offset,length\n5\n", "2", "length '' is empty"},
        {"offset,length\n0,8.5\n", "2", "not a whole number"},
        {"offset,length\n1,024,8\n", "2", "3 fields"},
        {"offset;length\n1.024;8\n", "2", "thousands or a fraction"},
        {"offset,length\n1.05E+07,8\n", "2", "rounded"},
        {"offset,length\n99999999999999999999,8\n", "2", "too large"},
        {"\nstart,end\n0,8\n", "2", "names offset and length"},
        {"1,0,8\n2,8,8\n", "1", "names offset and length"},
        {"offset,length,note\n0,8,\"open\n8,8,\n", "2", "never closed"},
        {"path,offset,length\n/a,0,8\n/b,0,8\n", "3", "one file"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *outcome = outcome_of(cases[i][0]);
        g_autofree char *place = g_strconcat(cases[i][1], ": ", NULL);

        cr_expect(strstr(outcome, place) && strstr(outcome, cases[i][2]), "%s gave %s", cases[i][0],
                  outcome);
    }
}

Test(ranges, are_clipped_to_the_file_with_a_warning)
{
    g_autofree char *outcome = outcome_of("0,8\n1999990,512\n3000000,8\n");

    cr_expect_str_eq(outcome,
                     "0+8 1999990+10 r.csv: clipped 2 ranges to --size 2000000, first on line 2");
}
