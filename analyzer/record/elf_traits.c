#include "analyzer/record/elf_traits.h"

#include <gelf.h>
#include <glib.h>

static char *read_loader(Elf *elf)
{
    size_t count = 0;
    elf_getphdrnum(elf, &count);
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(elf, i, &segment))
            break;
        if (segment.p_type != PT_INTERP)
            continue;
        Elf_Data *name = elf_getdata_rawchunk(elf, segment.p_offset, segment.p_filesz, ELF_T_BYTE);
        return name ? g_strndup(name->d_buf, name->d_size) : NULL;
    }
    return NULL;
}

static void read_dynamic(Elf *elf, Elf_Scn *section, size_t strings, struct elf_traits *traits)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_SONAME)
            continue;
        const char *name = elf_strptr(elf, strings, entry.d_un.d_val);
        if (!name)
            continue;
        /* The loader has no loader, but run by name it honours LD_PRELOAD. */
        if (entry.d_tag == DT_SONAME && g_str_has_prefix(name, "ld-linux"))
            traits->is_static = false;
        if (entry.d_tag == DT_NEEDED && !traits->sanitizer_runtime &&
            (g_str_has_prefix(name, "libasan.so") || g_str_has_prefix(name, "libclang_rt.asan")))
            traits->sanitizer_runtime = g_strdup(name);
    }
}

static void read_sections(Elf *elf, struct elf_traits *traits)
{
    static const char *const GO_SECTIONS[] = {".go.buildinfo", ".note.go.buildid", ".gopclntab",
                                              NULL};
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            return;
        const char *name = elf_strptr(elf, names, header.sh_name);
        traits->is_go |= name && g_strv_contains(GO_SECTIONS, name);
        if (header.sh_type == SHT_DYNAMIC)
            read_dynamic(elf, section, header.sh_link, traits);
    }
}

struct elf_traits elf_traits_read(int fd)
{
    struct elf_traits traits = {0};
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    if (elf_kind(elf) == ELF_K_ELF) {
        traits.is_32_bit = gelf_getclass(elf) == ELFCLASS32;
        traits.loader = read_loader(elf);
        traits.is_static = !traits.loader;
        read_sections(elf, &traits);
    }
    elf_end(elf);
    return traits;
}
