/*
 * Links the runtime and its decoder into one block of memory, as the loader would. The decoder
 * comes first, so that all but the runtime's few variables can be executable and read-only
 * together.
 */
#include "tracer/ptrace/stays/stays.h"

#include <dlfcn.h>
#include <elf.h>

enum {
    PACKED_RELOCATIONS_SIZE = 35, /* DT_RELRSZ and DT_RELR, since glibc 2.36 */
    PACKED_RELOCATIONS = 36,
    DYNAMIC_TAGS,
};

extern const char embedded_runtime[];

/* Addresses in it count from its start. */
static struct {
    GByteArray *bytes;
    GArray *pointers; /* the places of those addresses */
    size_t code_size, exports;
} image;

struct library {
    size_t start, writable;
    uint64_t tags[DYNAMIC_TAGS];
    const char *loaded_at; /* the decoder's, in this process */
};

static void *at(const struct library *library, uint64_t address)
{
    return image.bytes->data + library->start + address;
}

static void grow_to(size_t size)
{
    size_t old = image.bytes->len;
    g_byte_array_set_size(image.bytes, MAX(page_up(size), old));
    memset(image.bytes->data + old, 0, image.bytes->len - old);
}

static struct library lay_out(const char *file)
{
    struct library library = {.start = image.bytes->len};
    const Elf64_Ehdr *header = (const void *)file;
    FOR_EACH_IN(segment, (const Elf64_Phdr *)(file + header->e_phoff), header->e_phnum) {
        const char *bytes = file + segment->p_offset;
        if (segment->p_type == PT_DYNAMIC)
            for (const Elf64_Dyn *entry = (const void *)bytes; entry->d_tag; entry++)
                if (entry->d_tag < DYNAMIC_TAGS)
                    library.tags[entry->d_tag] = entry->d_un.d_val;
        if (segment->p_type != PT_LOAD)
            continue;
        grow_to(library.start + segment->p_vaddr + segment->p_memsz);
        memcpy(at(&library, segment->p_vaddr), bytes, segment->p_filesz);
        if (segment->p_flags & PF_W && !library.writable)
            library.writable = library.start + page_down(segment->p_vaddr);
    }
    return library;
}

static void point(const struct library *library, uint64_t place, uint64_t target)
{
    memcpy(at(library, place), &target, sizeof target);
    array_add(image.pointers, (size_t)(library->start + place));
}

/* Returns where the symbol is, 0 for one that is never called, or -1. */
static int64_t find_import(const char *name, const struct library *decoder)
{
    const struct runtime_exports *own = (const void *)(image.bytes->data + image.exports);
    const struct {
        const char *name;
        uintptr_t place;
    } OWN[] = {{"memcpy", own->memcpy},   {"__memcpy_chk", own->memcpy},
               {"memmove", own->memmove}, {"__memmove_chk", own->memmove},
               {"memset", own->memset},   {"__memset_chk", own->memset},
               {"strlen", own->strlen},   {"__stack_chk_fail", 0},
               {"__assert_fail", 0}};
    FOR_EACH_IN(each, OWN, COUNT_OF(OWN))
        if (strcmp(each->name, name) == 0)
            return each->place;
    Dl_info found;
    const char *loaded = dlsym(RTLD_DEFAULT, name);
    if (loaded && dladdr(loaded, &found) && found.dli_fbase == decoder->loaded_at)
        return loaded - decoder->loaded_at;
    return g_str_has_prefix(name, "Zyan") ? 0 : -1; /* for formatting instructions */
}

static bool relocate_table(const struct library *library, const struct library *decoder, int tag,
                           int size_tag)
{
    const Elf64_Sym *symbols = at(library, library->tags[DT_SYMTAB]);
    FOR_EACH_IN(entry, (const Elf64_Rela *)at(library, library->tags[tag]),
                library->tags[size_tag] / sizeof *entry) {
        enum relocation_kind kind = runtime_relocation(ELF64_R_TYPE(entry->r_info));
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entry->r_info)];
        int64_t target = library->start + symbol->st_value;
        if (kind == RELOCATE_TO_SYMBOL && symbol->st_shndx == SHN_UNDEF)
            target =
                ELF64_ST_BIND(symbol->st_info) == STB_WEAK
                    ? 0
                    : find_import(at(library, library->tags[DT_STRTAB] + symbol->st_name), decoder);
        if (kind == RELOCATE_UNKNOWN || target < 0)
            return false;
        point(library, entry->r_offset, target + entry->r_addend);
    }
    return true;
}

/* An even word is a place, and an odd one has a bit for each of the 63 places that follow. */
static void relocate_packed(const struct library *library)
{
    uint64_t place = 0;
    FOR_EACH_IN(word, (const uint64_t *)at(library, library->tags[PACKED_RELOCATIONS]),
                library->tags[PACKED_RELOCATIONS_SIZE] / sizeof *word) {
        bool is_map = *word & 1;
        place = is_map ? place : *word;
        for (int bit = 0; bit < (is_map ? 63 : 1); bit++, place += sizeof place)
            if (!is_map || *word >> (bit + 1) & 1)
                point(library, place, library->start + *(const uint64_t *)at(library, place));
    }
}

static bool relocate(const struct library *library, const struct library *decoder)
{
    relocate_packed(library);
    return relocate_table(library, decoder, DT_RELA, DT_RELASZ) &&
           relocate_table(library, decoder, DT_JMPREL, DT_PLTRELSZ);
}

/* One of its functions, as loaded here: the runtime imports nothing else. NULL if it is linked in.
 */
static const void *find_decoder(void)
{
    const Elf64_Ehdr *header = (const void *)embedded_runtime;
    const Elf64_Shdr *sections = (const void *)(embedded_runtime + header->e_shoff);
    FOR_EACH_IN(table, sections, header->e_shnum) {
        const char *names = embedded_runtime + sections[table->sh_link].sh_offset;
        FOR_EACH_IN(symbol, (const Elf64_Sym *)(embedded_runtime + table->sh_offset),
                    table->sh_type == SHT_DYNSYM ? table->sh_size / sizeof *symbol : 0)
            if (symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL)
                return dlsym(RTLD_DEFAULT, names + symbol->st_name);
    }
    return NULL;
}

static bool link_image(void)
{
    Dl_info found;
    g_autofree char *file = NULL;
    struct library decoder = {0};
    const void *function = find_decoder();
    if (function && dladdr(function, &found)) {
        if (!g_file_get_contents(found.dli_fname, &file, NULL, NULL))
            return false;
        decoder = lay_out(file);
        decoder.loaded_at = found.dli_fbase;
    }
    struct library runtime = lay_out(embedded_runtime);
    image.code_size = runtime.writable;
    image.exports = runtime.start + ((const Elf64_Ehdr *)embedded_runtime)->e_entry;
    return relocate(&runtime, &decoder) && relocate(&decoder, &decoder);
}

size_t image_size(void)
{
    if (!image.bytes) {
        image.bytes = g_byte_array_new();
        image.pointers = array_of(size_t);
        if (!link_image())
            g_byte_array_set_size(image.bytes, 0);
    }
    return image.bytes->len;
}

bool image_install(struct task *task, uintptr_t place, struct runtime_exports *exports)
{
    g_autofree uint8_t *copy = g_memdup2(image.bytes->data, image_size());
    FOR_EACH(const size_t, pointer, image.pointers)
        *(uint64_t *)(copy + *pointer) += place;
    memcpy(exports, copy + image.exports, sizeof *exports);
    return tracee_write(task, place, copy, image_size()) == image_size() &&
           inject_call(task, SYS_mprotect, place, image.code_size, PROT_READ | PROT_EXEC) == 0;
}
