#include "analyzer/formats/calls.h"

#include "analyzer/formats/format.h"
#include "analyzer/input/lines.h"
#include "common/formats.h"

#define FIRST_LINE "readscope symbols 1"

enum {
    MOST_FUNCTIONS = 1 << 16,
    LONGEST_NAME = 256,
};

static void add_calls(GArray *api, const GArray *all, const struct format_library *library)
{
    for (guint i = 0; i < all->len; i++) {
        struct symbol symbol = g_array_index(all, struct symbol, i);
        if (!library->is_call(symbol.name))
            continue;
        /* Without a version, or what a compiler adds to a part, such as ".cold". */
        size_t length = 0;
        while (length < LONGEST_NAME &&
               (g_ascii_isalnum(symbol.name[length]) || symbol.name[length] == '_'))
            length++;
        g_autofree char *name = g_strndup(symbol.name, length);
        symbol.name = intern_name(name);
        if (library->is_call(name))
            g_array_append_val(api, symbol);
    }
}

GArray *call_table_of_file(const struct elf_file *file)
{
    g_autoptr(GArray) all = array_of(struct symbol);
    symbol_table_add_file(all, file, STT_FUNC);
    GArray *api = array_of(struct symbol);
    for (size_t i = 0; FORMAT_WITNESSES[i]; i++)
        if (FILE_FORMATS[i]->library && symbol_table_defines(all, FORMAT_WITNESSES[i]))
            add_calls(api, all, FILE_FORMATS[i]->library);
    symbol_table_seal(api);
    return api;
}

GString *call_table_write(const GArray *api)
{
    GString *text = g_string_new(FIRST_LINE "\n");
    FOR_EACH(const struct symbol, symbol, api)
        g_string_append_printf(text, "%" PRIx64 " %" PRIx64 " %s\n", symbol->start, symbol->size,
                               symbol->name);
    g_string_append(text, "end\n");
    return text;
}

static bool parse_symbol(const char *line, struct symbol *symbol)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 4);
    if (g_strv_length(words) != 3 || !format_by_call(words[2]) || strlen(words[2]) > LONGEST_NAME ||
        !g_ascii_string_to_unsigned(words[0], 16, 0, UINT64_MAX, &symbol->start, NULL) ||
        !g_ascii_string_to_unsigned(words[1], 16, 1, UINT64_MAX, &symbol->size, NULL))
        return false;
    symbol->name = intern_name(words[2]);
    return true;
}

static bool read_symbols(struct input *input, GArray *api, GError **error)
{
    g_auto(LineReader) lines = line_reader_for(input);
    while (line_reader_next(&lines, error)) {
        struct symbol symbol;
        if (lines.number == 1) {
            if (strcmp(lines.text, FIRST_LINE) != 0)
                return line_reader_fail(&lines, error, "expected \"" FIRST_LINE "\"");
        } else if (!strcmp(lines.text, "end")) {
            return true;
        } else if (api->len == MOST_FUNCTIONS) {
            return line_reader_fail(&lines, error, "more functions than the limit of 65,536");
        } else if (parse_symbol(lines.text, &symbol)) {
            g_array_append_val(api, symbol);
        } else {
            return line_reader_fail(&lines, error,
                                    "expected an address, a size and a library's call");
        }
    }
    return !lines.failed && fail(error, "%s: cut short", input_name(input));
}

GArray *call_table_read(struct input *input, GError **error)
{
    g_autoptr(GArray) api = array_of(struct symbol);
    if (!read_symbols(input, api, error))
        return NULL;
    symbol_table_seal(api);
    return g_steal_pointer(&api);
}
