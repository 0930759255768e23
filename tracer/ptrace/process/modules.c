#include "tracer/ptrace/process/modules.h"

#include "common/raw_memory.h"
#include "tracer/ptrace/module_copy.h"
#include "tracer/ptrace/now.h"
#include "tracer/ptrace/proc.h"
#include "tracer/ptrace/stacks.h"

#include <sys/stat.h>

struct module {
    struct trace_module_note note;
    const char *path; /* interned */
};

struct modules {
    struct remote_stacks *stacks;
    GArray *loaded;
    guint noted; /* how many are in the trace file: a process that reads nothing needs none */
};

struct modules *modules_new(bool whole_stacks)
{
    struct modules *modules = g_new0(struct modules, 1);
    modules->stacks = remote_stacks_new(whole_stacks);
    modules->loaded = g_array_new(FALSE, FALSE, sizeof(struct module));
    return modules;
}

struct modules *modules_copy(const struct modules *parent)
{
    struct modules *modules = g_new0(struct modules, 1);
    modules->stacks = remote_stacks_copy(parent->stacks);
    modules->loaded = g_array_copy(parent->loaded);
    return modules;
}

void modules_free(struct modules *modules)
{
    remote_stacks_free(modules->stacks);
    g_array_unref(modules->loaded);
    g_free(modules);
}

/* Widens the note from one mapping of code, at `offset` in the file, to the whole module. */
static bool place_module(struct trace_module_note *note, const struct elf_image *image,
                         uint64_t offset)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
            offset >= segment->p_offset + segment->p_filesz ||
            offset + (note->end - note->start) <= segment->p_offset)
            continue;
        note->bias = note->start - offset + segment->p_offset - segment->p_vaddr;
        struct address_range span = elf_image_span(image);
        note->start = span.start - image->bias + note->bias;
        note->end = span.end - image->bias + note->bias;
        return true;
    }
    return false;
}

static void identify_module(struct trace_module_note *note, const struct elf_image *image,
                            const char *path)
{
    size_t size = 0;
    const void *build_id = elf_image_note(image, "GNU", NT_GNU_BUILD_ID, &size);
    if (build_id && size <= sizeof note->build_id) {
        note->build_id_size = size;
        memcpy(note->build_id, build_id, size);
    }
    struct stat status;
    if (stat(path, &status) == 0) {
        note->size = status.st_size;
        note->modified_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
    }
}

static void drop_overlapping(struct modules *modules, uintptr_t start, uintptr_t end)
{
    for (guint i = modules->loaded->len; i-- > 0;) {
        const struct trace_module_note *old =
            &g_array_index(modules->loaded, struct module, i).note;
        if (old->start >= end || old->end <= start)
            continue;
        remote_stacks_code_unmapped(modules->stacks, old->start, old->end - old->start);
        g_array_remove_index(modules->loaded, i);
        modules->noted -= i < modules->noted;
    }
}

void modules_add(struct task *task, const char *path, uintptr_t start, uintptr_t end,
                 uint64_t offset)
{
    struct modules *modules = task->space->modules;
    struct module module = {
        .note = {.time_ns = now_ns(), .start = start, .end = end},
        .path = g_intern_string(path),
    };
    struct module_copy *copy = module_copy_open(path);
    if (!copy)
        return;
    if (place_module(&module.note, &copy->image, offset)) {
        identify_module(&module.note, &copy->image, path);
        drop_overlapping(modules, module.note.start, module.note.end);
        g_array_append_val(modules->loaded, module);
        remote_stacks_module_loaded(modules->stacks, path, module.note.bias, module.note.start,
                                    module.note.end);
    }
    module_copy_release(copy);
}

void modules_scan(struct task *task)
{
    g_autoptr(GArray) mappings = proc_read_mappings(task->tid);
    for (guint i = 0; i < mappings->len; i++) {
        const struct proc_mapping *mapping = &g_array_index(mappings, struct proc_mapping, i);
        if (mapping->protection & PROT_EXEC && *mapping->path == '/')
            modules_add(task, mapping->path, mapping->start, mapping->end, mapping->offset);
    }
}

uint32_t modules_stack(struct task *task, uintptr_t address, bool is_load, bool runtime_file)
{
    struct modules *modules = task->space->modules;
    struct trace_stream *stream = task_stream(task);
    for (; modules->noted < modules->loaded->len; modules->noted++) {
        const struct module *module =
            &g_array_index(modules->loaded, struct module, modules->noted);
        trace_write_note(stream, TRACE_TAG_MODULE, &module->note, sizeof module->note, module->path,
                         strlen(module->path));
    }
    struct frame_state state = stop_frame(&task->registers);
    state.address = address;
    return remote_stacks_id(modules->stacks, stream, task->tid, state, is_load, runtime_file);
}
