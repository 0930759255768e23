#include "analyzer/symbols/elf_file.h"

void symbol_table_add_file(GArray *table, const struct elf_file *file, int type)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_file_next_section(file, section, &header));) {
        if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym entry;
        for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
            if (GELF_ST_TYPE(entry.st_info) != type || entry.st_shndx == SHN_UNDEF ||
                !entry.st_size)
                continue;
            struct symbol symbol = {entry.st_value, entry.st_size,
                                    elf_strptr(file->elf, header.sh_link, entry.st_name)};
            if (symbol.name && *symbol.name)
                g_array_append_val(table, symbol);
        }
    }
}

static int compare_symbols(const void *a, const void *b)
{
    const struct symbol *left = a, *right = b;
    int order = COMPARE(left->start, right->start)
                    ?: COMPARE(strspn(left->name, "_"), strspn(right->name, "_"));
    order = order ?: COMPARE(strlen(left->name), strlen(right->name));
    return order ?: strcmp(left->name, right->name);
}

void symbol_table_seal(GArray *table)
{
    g_array_sort(table, compare_symbols);
    struct symbol *symbols = (struct symbol *)table->data;
    guint kept = 0;
    for (guint i = 0; i < table->len; i++)
        if (!kept || symbols[i].start != symbols[kept - 1].start)
            symbols[kept++] = symbols[i];
    g_array_set_size(table, kept);
}

const struct symbol *symbol_table_at(const GArray *table, uint64_t address)
{
    const struct symbol *symbol = last_starting_by(table, address);
    return symbol && address - symbol->start < symbol->size ? symbol : NULL;
}

bool symbol_table_defines(const GArray *table, const char *name)
{
    FOR_EACH(struct symbol, symbol, table)
        if (!strcmp(symbol->name, name))
            return true;
    return false;
}

bool has_any_prefix(const char *symbol, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(symbol, *prefixes))
        prefixes++;
    return *prefixes;
}
