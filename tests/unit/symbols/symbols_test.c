#include "analyzer/formats/calls.h"
#include "analyzer/formats/format.h"
#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/elf_file.h"

#include <criterion/criterion.h>

static void expect_demangled(const char *symbol, const char *expected)
{
    g_autofree char *name = demangle(symbol);
    cr_expect_eq(g_strcmp0(name, expected), 0, "%s gave %s", symbol, name ? name : "nothing");
}

Test(demangle, cxx_and_both_kinds_of_rust)
{
    expect_demangled("_ZN7archive6ReaderIiE5fetchEl", "archive::Reader<int>::fetch(long)");
    expect_demangled("_ZN7archive6reader5fetch17h0123456789abcdefE", "archive::reader::fetch");
    expect_demangled("_RNvNtCs1234_7archive6reader5fetch", "archive::reader::fetch");
    expect_demangled("main", NULL);
    expect_demangled("_Zbroken", NULL);
}

Test(demangle, a_name_that_doubles_at_each_step_is_left_alone)
{
    g_autoptr(GString) symbol = g_string_new("_Z1f1PIiiE");
    for (const char *last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *last; last++)
        g_string_append_printf(symbol, "S_IS%c_S%c_E", *last, *last);
    expect_demangled(symbol->str, NULL);
}

Test(symbol_table, a_gap_has_no_name_and_the_public_alias_wins)
{
    g_autoptr(GArray) table = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    struct symbol symbols[] = {{0x200, 8, "next"}, {0x100, 16, "__read"}, {0x100, 16, "read"}};
    g_array_append_vals(table, symbols, G_N_ELEMENTS(symbols));
    symbol_table_seal(table);
    cr_expect_str_eq(symbol_table_at(table, 0x10f)->name, "read");
    cr_expect_null(symbol_table_at(table, 0xff));
    cr_expect_null(symbol_table_at(table, 0x110));
}

Test(hdf5_api, public_calls_and_their_phases)
{
    cr_expect(format_by_call("H5Dget_chunk_info") && format_by_call("H5open"));
    cr_expect(!format_by_call("H5D__read") && !format_by_call("H5FD_read"));
    cr_expect(!format_by_call("H5B2_find") && !format_by_call("H5_init_library"));
    cr_expect_str_eq(format_named("hdf5")->library->phase_of("H5Fis_accessible"), "open");
    cr_expect_str_eq(format_named("hdf5")->library->phase_of("H5Aread"), "list");
    cr_expect_str_eq(format_named("hdf5")->library->phase_of("H5Dread_chunk"), "read");
}

Test(hdf5_api, a_stored_table_that_was_cut_anywhere_is_refused)
{
    static const char text[] = "readscope symbols 1\n1000 40 H5Fopen\n2000 1a0 H5Dread\nend";
    for (size_t size = 0; size < sizeof text; size++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Input) input = input_from_memory("stored", text, size, NULL);
        g_autoptr(GArray) api = call_table_read(input, &error);
        if (size < strlen(text))
            cr_expect(!api && g_str_has_prefix(error->message, "stored:"));
        else
            cr_expect_str_eq(symbol_table_at(api, 0x219f)->name, "H5Dread");
    }
}

Test(static_libc, tells_its_functions_from_names_like_them)
{
    cr_expect(runtime_has_function(RUNTIME_LIBC, "fread_unlocked"));
    cr_expect(runtime_has_function(RUNTIME_LIBC, "_IO_file_underflow"));
    cr_expect_not(runtime_has_function(RUNTIME_LIBC, "read_header"));
    cr_expect_not(runtime_has_function(RUNTIME_NONE, "read"));
}
