#include "analyzer/symbols/elf_file.h"

#include "analyzer/base/regular_file.h"
#include "common/trace/format.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

char *build_id_text(const uint8_t *bytes, size_t size)
{
    if (!size)
        return NULL;
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(size, TRACE_BUILD_ID_SIZE); i++)
        g_string_append_printf(text, "%02x", bytes[i]);
    return g_string_free(text, FALSE);
}

struct elf_file *elf_file_open(const char *path, GError **error)
{
    g_auto(RegularFile) opened = regular_file_open(path, error);
    if (opened.descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    g_autoptr(ElfFile) file = g_new(struct elf_file, 1);
    *file = (struct elf_file){.path = g_strdup(path),
                              .elf = elf_begin(opened.descriptor, ELF_C_READ_MMAP_PRIVATE, NULL),
                              .size = opened.size,
                              .modified_ns = opened.modified_ns};
    /* A process may have more libraries than this one may have descriptors. */
    if (!file->elf || elf_cntl(file->elf, ELF_C_FDREAD) || !gelf_getehdr(file->elf, &file->header))
        return fail_null(error, "%s: not an ELF program or library", path);
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
    file->build_id = size > 0 ? build_id_text(id, size) : NULL;
    return g_steal_pointer(&file);
}

void elf_file_free(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    free_all(file->build_id, file->path, file);
}

Elf_Scn *elf_file_next_section(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header)
{
    do
        section = elf_nextscn(file->elf, section);
    while (section && !gelf_getshdr(section, header));
    return section;
}

const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header)
{
    size_t names;
    const char *name =
        elf_getshdrstrndx(file->elf, &names) ? NULL : elf_strptr(file->elf, names, header->sh_name);
    return name ? name : "";
}

bool elf_file_segment(const struct elf_file *file, uint32_t type, GElf_Phdr *segment)
{
    for (int i = 0; gelf_getphdr(file->elf, i, segment); i++)
        if (segment->p_type == type)
            return true;
    return false;
}

static bool holds(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    return !size || (offset <= file->size && size <= file->size - offset);
}

bool elf_file_is_cut(const struct elf_file *file)
{
    const GElf_Ehdr *header = &file->header;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && !holds(file, segment.p_offset, segment.p_filesz))
            return true;
    return !holds(file, header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize) ||
           !holds(file, header->e_shoff, (uint64_t)header->e_shnum * header->e_shentsize);
}

const uint8_t *elf_file_bytes(const struct elf_file *file, uint64_t address, size_t *size)
{
    size_t file_size;
    const uint8_t *bytes = (const uint8_t *)elf_rawfile(file->elf, &file_size);
    GElf_Phdr segment;
    for (int i = 0; bytes && gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || segment.p_offset > file_size)
            continue;
        uint64_t present = MIN(segment.p_filesz, file_size - segment.p_offset);
        uint64_t skipped = address - segment.p_vaddr;
        if (skipped < present) {
            *size = present - skipped;
            return bytes + segment.p_offset + skipped;
        }
    }
    return NULL;
}

static char **debug_folders(void)
{
    const char *chosen = g_getenv("READSCOPE_DEBUG_DIRS");
    g_autofree char *all =
        g_strconcat(chosen ? chosen : "", chosen && *chosen ? ":" : "", "/usr/lib/debug", NULL);
    return g_strsplit(all, ":", -1);
}

struct elf_file *debug_file_by_build_id(const char *build_id)
{
    g_auto(GStrv) folders = debug_folders();
    for (char **folder = folders; build_id && *folder; folder++) {
        g_autofree char *path =
            g_strdup_printf("%s/.build-id/%.2s/%s.debug", *folder, build_id, build_id + 2);
        g_autoptr(ElfFile) debug = elf_file_open(path, NULL);
        if (debug && !g_strcmp0(debug->build_id, build_id))
            return g_steal_pointer(&debug);
    }
    return NULL;
}

static bool belongs_to(const struct elf_file *debug, const struct elf_file *file, uint32_t checksum)
{
    if (file->build_id)
        return !g_strcmp0(debug->build_id, file->build_id);
    size_t size;
    const uint8_t *bytes = (const uint8_t *)elf_rawfile(debug->elf, &size);
    return bytes && crc32_z(0, bytes, size) == checksum;
}

static struct elf_file *debug_file_by_link(const struct elf_file *file)
{
    GElf_Word checksum;
    const char *name = dwelf_elf_gnu_debuglink(file->elf, &checksum);
    if (!name)
        return NULL;
    g_autofree char *own_folder = g_path_get_dirname(file->path);
    g_autoptr(GPtrArray) paths = pointers_freed_by(g_free);
    g_ptr_array_add(paths, g_build_filename(own_folder, name, NULL));
    g_ptr_array_add(paths, g_build_filename(own_folder, ".debug", name, NULL));
    g_auto(GStrv) folders = debug_folders();
    for (char **folder = folders; *folder; folder++)
        g_ptr_array_add(paths, g_build_filename(*folder, own_folder, name, NULL));

    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(ElfFile) debug = elf_file_open(paths->pdata[i], NULL);
        if (debug && strcmp(debug->path, file->path) != 0 && belongs_to(debug, file, checksum))
            return g_steal_pointer(&debug);
    }
    return NULL;
}

struct elf_file *debug_file_of(const struct elf_file *file)
{
    struct elf_file *debug = debug_file_by_build_id(file->build_id);
    return debug ? debug : debug_file_by_link(file);
}
