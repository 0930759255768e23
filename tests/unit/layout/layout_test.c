#include "analyzer/layout/layout.h"

#include "analyzer/formats/recorded.h"

#include <criterion/criterion.h>

enum {
    FILE_SIZE = 400
};

static const struct file_state FILE_STATE = {"/data/a.h5", FILE_SIZE, 7};

static void count_overlap(const struct layout_block *kept, const struct layout_block *dropped,
                          void *count)
{
    cr_assert_leq(kept->offset, dropped->offset);
    cr_assert_lt(dropped->offset, kept->offset + kept->length);
    ++*(unsigned *)count;
}

static struct layout *random_layout(GRand *chance)
{
    struct layout *layout = layout_new();
    unsigned added = g_rand_int_range(chance, 0, 40), dropped = 0;
    for (unsigned i = 0; i < added; i++) {
        uint64_t numbers[] = {i, UINT64_MAX >> i};
        layout_add_block(layout, (struct layout_block){
                                     .offset = g_rand_int_range(chance, 0, FILE_SIZE - 20),
                                     .length = g_rand_int_range(chance, 1, 20),
                                     .structure = layout_intern(layout, i % 2 ? "odd" : "even"),
                                     .numbers = layout_store_numbers(layout, numbers, 2),
                                     .kind = i % 2 ? LAYOUT_RAW : LAYOUT_METADATA,
                                     .detail = LAYOUT_DETAIL_CHUNK,
                                 });
    }
    layout_seal(layout, count_overlap, &dropped);
    cr_assert_eq(layout_block_count(layout) + dropped, added);
    return layout;
}

static size_t search_linearly(const struct layout *layout, uint64_t offset)
{
    for (size_t i = 0; i < layout_block_count(layout); i++)
        if (offset - layout_blocks(layout)[i].offset < layout_blocks(layout)[i].length)
            return i;
    return LAYOUT_NO_BLOCK;
}

Test(layout, pieces_cover_a_range_as_a_linear_search_would)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int round = 0; round < 300; round++) {
        g_autoptr(Layout) layout = random_layout(chance);
        uint64_t next = g_rand_int_range(chance, 0, FILE_SIZE);
        uint64_t end = next + g_rand_int_range(chance, 0, 100);
        struct layout_piece piece;
        for (struct layout_cursor at = layout_split(layout, next, end - next);
             layout_next(&at, &piece);) {
            cr_assert_eq(piece.offset, next);
            cr_assert_eq(piece.kind == LAYOUT_UNATTRIBUTED, piece.block == LAYOUT_NO_BLOCK);
            for (; next < piece.offset + piece.length; next++)
                cr_assert_eq(search_linearly(layout, next), piece.block);
        }
        cr_assert_eq(next, end);
    }
}

Test(layout, nothing_wraps_at_the_last_offset)
{
    g_autoptr(Layout) layout = layout_new();
    layout_add(layout, UINT64_MAX - 5, 100, LAYOUT_RAW, "last", "");
    layout_seal(layout, NULL, NULL);
    cr_assert_eq(layout_at(layout, 0).length, UINT64_MAX - 5);
    cr_assert_eq(layout_at(layout, UINT64_MAX - 1).length, 1);
    cr_assert_eq(layout_at(layout, UINT64_MAX).length, 0);
}

Test(stored_map, comes_back_as_it_was)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(2);
    for (int round = 0; round < 50; round++) {
        g_autoptr(Layout) layout = random_layout(chance);
        layout->page_size = 4096;
        g_autoptr(GByteArray) bytes = stored_map_encode(layout, FILE_STATE, "cut");
        g_autofree char *warning = NULL;
        g_autoptr(Layout) copy =
            stored_map_decode(bytes->data, bytes->len, FILE_STATE, &warning, NULL);
        cr_assert_str_eq(warning, "cut");
        cr_assert_eq(layout_page_size(copy), 4096);
        g_autoptr(GByteArray) again = stored_map_encode(copy, FILE_STATE, warning);
        cr_assert_eq(again->len, bytes->len);
        cr_assert_arr_eq(again->data, bytes->data, bytes->len);
    }
}

static void assert_refused(const GByteArray *bytes, size_t size, struct file_state file,
                           const char *reason)
{
    g_autoptr(GError) error = NULL;
    char *warning = NULL;
    cr_assert_null(stored_map_decode(bytes->data, size, file, &warning, &error));
    cr_assert_not_null(strstr(error->message, reason), "%s", error->message);
}

Test(stored_map, is_refused_when_cut_newer_or_of_another_file)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(3);
    g_autoptr(Layout) layout = random_layout(chance);
    g_autoptr(GByteArray) bytes = stored_map_encode(layout, FILE_STATE, NULL);
    for (size_t size = 0; size < bytes->len; size++)
        assert_refused(bytes, size, FILE_STATE, "map");
    assert_refused(bytes, bytes->len, (struct file_state){"/data/a.h5", FILE_SIZE, 8}, "is not of");
    assert_refused(bytes, bytes->len, (struct file_state){"/data/b.h5", FILE_SIZE, 7}, "is not of");
    bytes->data[8] = 3;
    assert_refused(bytes, bytes->len, FILE_STATE, "version 3");
}
