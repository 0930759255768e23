#include "analyzer/input/json.h"
#include "analyzer/input/lines.h"

#include <criterion/criterion.h>
#include <zlib.h>

#define BYTES(literal) literal, sizeof(literal) - 1

/* The lines joined by '|', or the error. */
static char *lines_of(const void *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Input) input = input_from_memory("in", data, size, &error);
    if (!input)
        return g_strdup(error->message);
    g_autoptr(GString) joined = g_string_new(NULL);
    g_auto(LineReader) lines = line_reader_for(input);
    while (line_reader_next(&lines, &error))
        g_string_append_printf(joined, "%s|", lines.text);
    return g_strdup(lines.failed ? error->message : joined->str);
}

static void expect_lines(const void *data, size_t size, const char *expected)
{
    g_autofree char *found = lines_of(data, size);
    cr_expect_str_eq(found, expected);
}

static void append_gzipped(GByteArray *packed, const char *data, size_t size)
{
    uint8_t buffer[256];
    z_stream stream = {.next_in = (uint8_t *)data,
                       .avail_in = size,
                       .next_out = buffer,
                       .avail_out = sizeof buffer};
    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    cr_assert_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    g_byte_array_append(packed, buffer, stream.total_out);
    deflateEnd(&stream);
}

static void expect_json_error(const char *text, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Input) input = input_from_memory("in", text, strlen(text), NULL);
    json_auto_t *tree = json_read(input, &error);
    cr_assert_null(tree);
    cr_expect(g_str_has_prefix(error->message, expected), "%s", error->message);
}

Test(lines, every_ending_gives_the_same_lines)
{
    expect_lines(BYTES("a\n\nb\n"), "a||b|");
    expect_lines(BYTES("a\r\n\r\nb\r\n"), "a||b|");
    expect_lines(BYTES("a\r\rb"), "a||b|");
    expect_lines(BYTES(""), "");
}

Test(lines, an_ending_may_straddle_two_reads)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int i = 0; i < 200000; i++) {
        g_string_append(text, "x\r\n");
        g_string_append(expected, "x|");
    }
    g_autofree char *found = lines_of(text->str, text->len);
    cr_expect(g_str_equal(found, expected->str));
}

Test(lines, length_is_limited)
{
    g_autofree char *text = g_strnfill(LINE_LIMIT + 1, 'x');
    g_autofree char *found = lines_of(text, LINE_LIMIT);
    cr_expect_eq(strlen(found), LINE_LIMIT + 1);
    expect_lines(text, LINE_LIMIT + 1, "in:1: longer than the limit of 16 MiB; is this text?");
}

Test(input, encodings_give_utf8)
{
    expect_lines(BYTES("\xef\xbb\xbfx\n"), "x|");
    expect_lines(BYTES("\xff\xfex\0\xe9\0\x3d\xd8\x00\xde\r\0\n\0"), "xé😀|");
    expect_lines(BYTES("\xfe\xff\0x\xd8\x3d\0y"), "x\uFFFDy|");
    expect_lines(BYTES("x\0y\0"), "xy|");
    expect_lines(BYTES("\0x\0y"), "xy|");
    expect_lines(BYTES("\xff\xfex\0y"), "in: the UTF-16 text is cut short inside a character");
}

Test(input, a_character_may_straddle_two_reads)
{
    g_autoptr(GString) text = g_string_new("\xff\xfe");
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int i = 0; i < 100000; i++) {
        g_string_append_len(text, BYTES("\x3d\xd8\x00\xde\x3d\xd8\n\0\n\0"));
        g_string_append(expected, "😀\uFFFD||");
    }
    g_autofree char *found = lines_of(text->str, text->len);
    cr_expect(g_str_equal(found, expected->str));
}

Test(input, gzip_members_are_joined_and_a_cut_is_named)
{
    g_autoptr(GByteArray) packed = g_byte_array_new();
    append_gzipped(packed, BYTES("\xef\xbb\xbfone\ntw"));
    append_gzipped(packed, BYTES("o\n"));
    expect_lines(packed->data, packed->len, "one|two|");
    expect_lines(packed->data, packed->len - 3, "in: the gzip data is cut short");
    g_byte_array_append(packed, (const guint8 *)"\0\0", 2);
    append_gzipped(packed, BYTES("three\n"));
    expect_lines(packed->data, packed->len, "one|two|three|");
    g_byte_array_append(packed, (const guint8 *)"four\n", 5);
    expect_lines(packed->data, packed->len, "in: the gzip data is damaged: incorrect header check");
    g_byte_array_set_size(packed, packed->len - 5);
    packed->data[packed->len - 6] ^= 1;
    expect_lines(packed->data, packed->len, "in: the gzip data is damaged: incorrect data check");
}

Test(input, other_compression_is_named)
{
    expect_lines(BYTES("\x28\xb5\x2f\xfd...."),
                 "in: is compressed with zstd; unpack it, or use gzip");
}

Test(json, members_are_found_by_type)
{
    g_autoptr(Input) input = input_from_memory("in", BYTES("{\"a\": \"x\", \"b\": 2}"), NULL);
    json_auto_t *tree = json_read(input, NULL);
    cr_expect_str_eq(json_member_string(tree, "a"), "x");
    cr_expect_null(json_member_string(tree, "b"));
    cr_expect_eq(json_real_value(json_member(tree, "b", JSON_REAL)), 2);
}

Test(json, a_tree_keeps_nesting_and_every_kind_of_value)
{
    g_autoptr(Input) input = input_from_memory(
        "in", BYTES("[{\"a\": [], \"b\": {\"c\": true}, \"d\": null}, -7, 2.5e1, 1e999, \"\xff\"]"),
        NULL);
    json_auto_t *tree = json_read(input, NULL);
    json_t *first = json_array_get(tree, 0);
    cr_assert_eq(json_array_size(tree), 5);
    cr_expect(json_member(first, "a", JSON_ARRAY));
    cr_expect(json_member(json_member(first, "b", JSON_OBJECT), "c", JSON_TRUE));
    cr_expect(json_member(first, "d", JSON_NULL));
    cr_expect_eq(json_real_value(json_array_get(tree, 1)), -7);
    cr_expect_eq(json_real_value(json_array_get(tree, 2)), 25);
    cr_expect_eq(json_real_value(json_array_get(tree, 3)), DBL_MAX);
    cr_expect_str_eq(json_string_value(json_array_get(tree, 4)), "\uFFFD");
}

Test(json, what_strict_parsers_refuse_is_read)
{
    g_autoptr(Input) input = input_from_memory(
        "in",
        BYTES("{\"n\": 18446744073709551616, \"s\": \"\\udcff\", \"k\": \"1\", \"k\": \"2\"}"),
        NULL);
    json_auto_t *tree = json_read(input, NULL);
    cr_expect_eq(json_real_value(json_object_get(tree, "n")), 0x1p64);
    cr_expect(g_str_has_prefix(json_member_string(tree, "s"), "\uFFFD"));
    cr_expect_str_eq(json_member_string(tree, "k"), "1");
}

Test(json, errors_give_the_line_and_the_cause)
{
    expect_json_error("{\n\"a\": [1,\n2", "in:3: the JSON is cut short");
    expect_json_error("{\n\"a\": nope}", "in:2: not valid JSON");
    expect_json_error("{} {}", "in:1: not valid JSON");
    expect_json_error("{\"reads\": 5, \"reads\": 6}", "in: one object gives \"reads\" two values");
    expect_json_error(" ", "in:1: there is no JSON in it");
    g_autofree char *deep = g_strnfill(JSON_DEPTH_LIMIT + 1, '[');
    expect_json_error(deep, "in:1: JSON is nested deeper");
}

Test(json, any_token_may_straddle_two_reads)
{
    static const char item[] = "{\"k\\u00e9y\"  : [-12.5e+1, true, null, \"\\ud83d\\ude00\\n\"]} ,";
    json_auto_t *expected = json_loads(item, JSON_DISABLE_EOF_CHECK, NULL);
    for (size_t shift = 0; shift < sizeof item; shift++) {
        g_autofree char *blanks = g_strnfill((128 << 10) - shift - 1, ' ');
        g_autofree char *text = g_strconcat("[", blanks, item, "0]", NULL);
        g_autoptr(Input) input = input_from_memory("in", text, strlen(text), NULL);
        json_auto_t *tree = json_read(input, NULL);
        cr_expect(json_equal(json_array_get(tree, 0), expected), "shift %zu", shift);
    }
}
