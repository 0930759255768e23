#include "tracer/ptrace/process/module_copy.h"

#include "common/arrays.h"
#include "common/raw_memory.h"

#include <libelf.h>
#include <stdlib.h>

static GHashTable *open_copies; /* by identity */

static const Elf64_Shdr *find_frames(Elf *elf)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names))
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header && !g_strcmp0(elf_strptr(elf, names, header->sh_name), ".eh_frame"))
            return header;
    }
    return NULL;
}

static int compare_entries(const void *a, const void *b)
{
    return COMPARE(((const struct frame_index_entry *)a)->function,
                   ((const struct frame_index_entry *)b)->function);
}

/* gcc links static programs with no .eh_frame_hdr, so one is made in the room after the image. */
static void add_frame_index(struct module_copy *copy, const Elf64_Shdr *section, uintptr_t room)
{
    struct frame_index *index = (struct frame_index *)room;
    struct address_range span = elf_image_span(&copy->image);
    uintptr_t start = copy->image.bias + section->sh_addr, end = start + section->sh_size;
    if (!range_holds(span, start) || end > span.end ||
        mprotect(index, page_up(sizeof *index + section->sh_size), PROT_READ | PROT_WRITE))
        return;
    *index = (struct frame_index){1,
                                  DW_EH_PE_pcrel | DW_EH_PE_sdata4,
                                  DW_EH_PE_udata4,
                                  DW_EH_PE_datarel | DW_EH_PE_sdata4,
                                  start - (uintptr_t)&index->frames,
                                  0};
    struct frame_description record;
    for (uintptr_t at = start; at + sizeof record <= end; at += sizeof record.size + record.size) {
        memcpy(&record, (const void *)at, sizeof record);
        if (record.size < sizeof record - sizeof record.size)
            break;
        uintptr_t function = at + offsetof(struct frame_description, function) + record.function;
        if (record.common_part)
            index->entries[index->count++] = (struct frame_index_entry){function - room, at - room};
    }
    qsort(index->entries, index->count, sizeof *index->entries, compare_entries);
    copy->segments[copy->image.segment_count++] =
        (Elf64_Phdr){.p_type = PT_GNU_EH_FRAME,
                     .p_vaddr = room - copy->image.bias,
                     .p_memsz = sizeof *index + index->count * sizeof *index->entries};
}

static bool map_segment(struct module_copy *copy, const Elf64_Phdr *segment, int fd, uint64_t size)
{
    struct address_range range = elf_segment_range(&copy->image, segment);
    if (segment->p_type != PT_LOAD && segment->p_type != PT_DYNAMIC &&
        segment->p_type != PT_GNU_EH_FRAME)
        return true;
    uintptr_t offset = range.start - (uintptr_t)copy->mapping;
    if (offset > copy->mapping_size || segment->p_memsz > copy->mapping_size - offset)
        return false;
    if (segment->p_type != PT_LOAD || !segment->p_filesz)
        return true;
    uintptr_t start = page_down(range.start);
    return segment->p_filesz <= segment->p_memsz && segment->p_offset <= size &&
           segment->p_filesz <= size - segment->p_offset &&
           mmap((void *)start, range.start + segment->p_filesz - start, PROT_READ,
                MAP_PRIVATE | MAP_FIXED, fd, page_down(segment->p_offset)) != MAP_FAILED;
}

static bool lay_out(struct module_copy *copy, Elf *elf, int fd, uint64_t file_size)
{
    const Elf64_Phdr *segments = elf64_getphdr(elf);
    size_t count;
    if (!segments || elf_getphdrnum(elf, &count))
        return false;
    copy->segments = g_new(Elf64_Phdr, count + 1);
    memcpy(copy->segments, segments, count * sizeof *segments);
    copy->image = (struct elf_image){.segments = copy->segments, .segment_count = count};

    struct address_range span = elf_image_span(&copy->image);
    const Elf64_Shdr *unindexed =
        elf_image_segment(&copy->image, PT_GNU_EH_FRAME) ? NULL : find_frames(elf);
    if (span.start >= span.end || (unindexed && unindexed->sh_size > file_size))
        return false;
    size_t image_size = page_up(span.end - span.start);
    size_t size = image_size + page_size() + (unindexed ? page_up(unindexed->sh_size) : 0);
    void *mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return false;
    copy->mapping = mapping;
    copy->mapping_size = size;
    copy->image.bias = (uintptr_t)mapping - span.start;
    for (size_t i = 0; i < count; i++)
        if (!map_segment(copy, &segments[i], fd, file_size))
            return false;
    if (unindexed)
        add_frame_index(copy, unindexed, (uintptr_t)mapping + image_size);
    return true;
}

static struct module_copy *make_copy(int fd, const struct stat *status, const char *identity)
{
    if (!open_copies)
        open_copies = g_hash_table_new(g_str_hash, g_str_equal);
    struct module_copy *copy = g_hash_table_lookup(open_copies, identity);
    if (copy)
        return g_rc_box_acquire(copy);

    copy = g_rc_box_new0(struct module_copy);
    copy->status = *status;
    copy->identity = g_strdup(identity);
    g_hash_table_insert(open_copies, copy->identity, copy);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    if (elf && lay_out(copy, elf, fd, status->st_size))
        copy->is_static_program = !elf_image_segment(&copy->image, PT_INTERP) &&
                                  (elf64_getehdr(elf)->e_type == ET_EXEC ||
                                   elf_dynamic_value(&copy->image, DT_FLAGS_1) & DF_1_PIE);
    else
        g_clear_pointer(&copy, module_copy_release);
    elf_end(elf);
    return copy;
}

struct module_copy *module_copy_open(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    struct module_copy *copy = NULL;
    struct stat status;
    if (!fstat(fd, &status) && S_ISREG(status.st_mode)) {
        g_autofree char *identity = g_strdup_printf("%lu %lu %ld.%ld", status.st_dev, status.st_ino,
                                                    status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
        copy = make_copy(fd, &status, identity);
    }
    close(fd);
    return copy;
}

static void clear_copy(void *data)
{
    struct module_copy *copy = data;
    g_hash_table_remove(open_copies, copy->identity);
    if (copy->mapping)
        munmap(copy->mapping, copy->mapping_size);
    free_all(copy->segments, copy->identity);
}

void module_copy_release(struct module_copy *copy)
{
    g_rc_box_release_full(copy, clear_copy);
}
