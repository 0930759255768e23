#include "analyzer/base/escape.h"
#include "analyzer/base/output_file.h"
#include "analyzer/output/digits.h"
#include "analyzer/output/document.h"

#include <criterion/criterion.h>
#include <glib/gstdio.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

static void assert_escaped(void (*escape)(GString *, const char *), const char *text,
                           const char *wanted)
{
    g_autofree char *result = escaped(escape, text);
    cr_assert_str_eq(result, wanted);
}

Test(escape, text_stays_text)
{
    assert_escaped(escape_terminal, "é\033[2J\n\xff\xc2\x9b", "é\\x1b[2J\\n\\xff\\u009b");
    assert_escaped(escape_json, "\"\\\n</script>\xed\xa0\x80",
                   "\"\\\"\\\\\\n\\u003c/script>\\\\xed\\\\xa0\\\\x80\"");
    assert_escaped(escape_csv, "=1+1", "'=1+1");
    assert_escaped(escape_csv, "a,\"b\"\n", "\"a,\"\"b\"\"\n\"");
    assert_escaped(escape_markdown, "a|b_c _d_ [e]<b>\n", "a\\|b_c \\_d_ \\[e\\]&lt;b&gt;\\n");
    assert_escaped(escape_xml, "<a b='c'>&\x01", "&lt;a b=&#39;c&#39;&gt;&amp;\\x01");
}

Test(digits, agree_with_printf_around_every_power_of_ten)
{
    uint64_t power = 1;
    for (unsigned i = 0; i < 3 * DIGITS_MAX; i++) {
        uint64_t number = i + 1 == 3 * DIGITS_MAX ? UINT64_MAX : power + i % 3 - 1;
        g_autofree char *wanted = g_strdup_printf("%" PRIu64, number);
        g_autoptr(GString) text = g_string_new(NULL);
        digits_append(text, number);
        cr_assert_str_eq(text->str, wanted);
        power *= i % 3 == 2 ? 10 : 1;
    }
}

Test(digits, every_group_of_four_in_every_place)
{
    unsigned faults = 0;
    for (uint64_t group = 0; group < 10000; group++) {
        char text[DIGITS_MAX + 1];
        *digits_put(text, group * 1000100010001) = '\0';
        faults += g_ascii_strtoull(text, NULL, 10) != group * 1000100010001;
    }
    cr_assert_eq(faults, 0);
}

static void assert_written(enum output_format format, const char *wanted)
{
    g_autoptr(Document) document = document_new();
    struct table *table = document_add_table(document, "rows", "Files");
    table_add_column(table, "keys.file", "file", 0);
    table_add_column(table, "bytes", "size", 0);
    table_add_column(table, NULL, "spare", COLUMN_HIDE_IF_EMPTY);
    table_add_row(table, cell_path("数据"), cell_bytes(2048), cell_count(0));
    table_add_row(table, cell_path("b"), cell_real(NAN));
    table_set_total(table, cell_text("total"), cell_bytes(2048));
    table_set(table, 1, table_add_column(table, "late", NULL, 0), cell_bool(true));

    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    document_write(document, format, out);
    fclose(out);
    cr_assert_str_eq(text, wanted);
    free(text);
}

Test(document, in_each_format)
{
    assert_written(FORMAT_TEXT, "Files\n"
                                "file       size\n"
                                "数据   2.00 KiB\n"
                                "b             -\n"
                                "total  2.00 KiB\n");
    assert_written(FORMAT_MARKDOWN, "### Files\n\n| file | size |\n| --- | ---: |\n"
                                    "| 数据 | 2.00 KiB |\n| b | - |\n| total | 2.00 KiB |\n");
    assert_written(FORMAT_CSV, "file,bytes,late\n数据,2048,\nb,,true\ntotal,2048,\n");
    assert_written(
        FORMAT_JSON,
        "{\n  \"schema\": 1,\n  \"rows\": [\n"
        "    {\"keys\": {\"file\": \"数据\"}, \"bytes\": 2048},\n"
        "    {\"keys\": {\"file\": \"b\"}, \"bytes\": null, \"late\": true}\n  ],\n"
        "  \"total\": {\n    \"keys\": {\"file\": \"total\"},\n    \"bytes\": 2048\n  }\n}\n");
}

static bool holds(const char *path, const char *wanted)
{
    g_autofree char *content = NULL;
    return g_file_get_contents(path, &content, NULL, NULL) && g_str_equal(content, wanted);
}

Test(output_file, is_whole_or_absent_and_spares_inputs)
{
    g_autofree char *folder = g_dir_make_tmp("readscope-test-XXXXXX", NULL);
    cr_assert_eq(chdir(folder), 0);
    cr_assert(output_file_write("out", NULL, "old", 3, NULL));

    struct output_file *abandoned = output_file_open("out", NULL, NULL);
    fputs("new", abandoned->stream);
    fflush(abandoned->stream);
    output_file_free(abandoned);
    cr_assert(holds("out", "old"));

    cr_assert_eq(symlink("out", "link"), 0);
    cr_assert_not(output_file_write("link", (const char *[]){"./out", NULL}, "new", 3, NULL));
    cr_assert_not(output_file_write("out", (const char *[]){folder, NULL}, "new", 3, NULL));
    cr_assert_not(output_file_write("/dev/full", NULL, "new", 3, NULL));
    cr_assert(holds("out", "old"));

    cr_assert(output_file_write("link", NULL, "new", 3, NULL) && holds("out", "new"));
    cr_assert(g_remove("out") == 0 && g_remove("link") == 0 && g_remove(folder) == 0,
              "nothing else is left");
}
