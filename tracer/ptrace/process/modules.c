#include "tracer/ptrace/process/module_copy.h"
#include "tracer/ptrace/process/tracee.h"
#include "tracer/unwind/call_tree.h"

enum {
    FIRST_WINDOW = 1 << 10, /* holds libc's frames */
    LATER_WINDOW = 8 << 10,
};

struct module {
    struct trace_module_note note;
    const char *path; /* interned */
};

struct modules {
    struct call_tree tree;
    GPtrArray *copies; /* of struct module_copy, which the tree's modules point into */
    GArray *loaded;
    guint noted; /* how many are in the trace file: a process that reads nothing needs none */
};

static void run_here(void (*work)(void *), void *argument)
{
    work(argument);
}

struct modules *modules_new(bool whole_stacks, const struct modules *parent)
{
    struct modules *modules = g_new0(struct modules, 1);
    modules->tree.whole_stacks = whole_stacks;
    modules->tree.run_unwinder = whole_stacks && odd_frames_start() ? run_here : NULL;
    modules->copies = pointers_freed_by(module_copy_release);
    modules->loaded = array_of(struct module);
    if (!parent)
        return modules;
    g_array_append_vals(modules->loaded, parent->loaded->data, parent->loaded->len);
    FOR_EACH_POINTER(struct module_copy, copy, parent->copies)
        g_ptr_array_add(modules->copies, g_rc_box_acquire(copy));
    for (const struct tree_module *module = parent->tree.modules; module; module = module->next)
        call_tree_add_module(&modules->tree, &module->code);
    modules->tree.python = parent->tree.python;
    return modules;
}

void modules_free(struct modules *modules)
{
    call_tree_clear(&modules->tree);
    free_all(modules->copies, modules->loaded, modules);
}

/* The segment of code that `size` bytes at `offset` in the file belong to, or NULL. */
static const Elf64_Phdr *code_segment_at(const struct elf_image *image, uint64_t offset,
                                         size_t size)
{
    FOR_EACH_SEGMENT(segment, image)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            offset < segment->p_offset + segment->p_filesz && offset + size > segment->p_offset)
            return segment;
    return NULL;
}

static void drop_overlapping(struct modules *modules, struct address_range span)
{
    for (guint i = modules->loaded->len; i-- > 0;) {
        const struct trace_module_note *old =
            &g_array_index(modules->loaded, struct module, i).note;
        if (old->start >= span.end || old->end <= span.start)
            continue;
        g_array_remove_index(modules->loaded, i);
        modules->noted -= i < modules->noted;
    }
}

void modules_add(struct task *task, const char *path, uintptr_t start, uintptr_t end,
                 uint64_t offset)
{
    struct modules *modules = task->space->modules;
    struct module_copy *copy = module_copy_open(path);
    if (!copy)
        return;
    const Elf64_Phdr *segment = code_segment_at(&copy->image, offset, end - start);
    if (segment) {
        struct code_module code = code_module_of(
            path, &copy->image, start - offset + segment->p_offset - segment->p_vaddr);
        if (copy->is_static_program)
            code.role = MODULE_LIBC;
        drop_overlapping(modules, code.span);
        array_add(modules->loaded, (struct module){code_module_note(&code, &copy->status, now_ns()),
                                                   g_intern_string(path)});
        call_tree_add_module(&modules->tree, &code);
        stays_modules_changed(task->space);
        if (modules->tree.whole_stacks)
            python_recognise(&modules->tree.python, &code, path);
        if (!g_ptr_array_find(modules->copies, copy, NULL))
            g_ptr_array_add(modules->copies, g_rc_box_acquire(copy));
    }
    module_copy_release(copy);
}

void modules_scan(struct task *task)
{
    g_autoptr(GArray) mappings = proc_read_mappings(task->tid);
    FOR_EACH(struct kernel_mapping, mapping, mappings)
        if (mapping->protection & PROT_EXEC && *mapping->path == '/')
            modules_add(task, mapping->path, mapping->start, mapping->end, mapping->offset);
}

bool modules_hold_loader_at(const struct task *task, uintptr_t address)
{
    FOR_EACH(const struct module, module, task->space->modules->loaded)
        if (address >= module->note.start && address < module->note.end)
            return text_after(path_base_name(module->path), "ld-");
    return false;
}

struct remote_window {
    struct stack_window window;
    const struct task *task;
    uintptr_t words[LATER_WINDOW / sizeof(uintptr_t)];
};

static bool fetch_window(struct stack_window *window, uintptr_t address)
{
    struct remote_window *remote = (struct remote_window *)window;
    size_t size = tracee_read(remote->task, remote->words, address,
                              window->size ? LATER_WINDOW : FIRST_WINDOW);
    if (size)
        *window =
            (struct stack_window){address, size, (uintptr_t)remote->words - address, fetch_window};
    return size;
}

static const struct task *walked_task;

static bool copy_from_walked_task(void *to, uintptr_t from, size_t size)
{
    return tracee_read(walked_task, to, from, size) == size;
}

uint32_t modules_stack_from(struct task *task, struct frame_state state, bool seek_io_library)
{
    struct modules *modules = task->space->modules;
    struct trace_stream *stream = task_stream(task);
    if (!stream)
        return 0;
    for (; modules->noted < modules->loaded->len; modules->noted++) {
        const struct module *module =
            &g_array_index(modules->loaded, struct module, modules->noted);
        trace_write_text_note(stream, TRACE_TAG_MODULE, module->note, module->path);
    }
    unsigned found = modules->tree.searches_that_found;
    struct remote_window remote;
    remote.window = (struct stack_window){.move = fetch_window};
    remote.task = task;
    struct call_node *outermost =
        call_tree_walk(&modules->tree, &remote.window, state, seek_io_library);
    if (modules->tree.searches_that_found != found)
        stays_modules_changed(task->space);
    walked_task = task;
    struct python_reader reader = {copy_from_walked_task, stop_thread_id(&task->registers),
                                   &task->python};
    return python_stack_id(&modules->tree, stream, outermost, &reader);
}

uint32_t modules_stack(struct task *task, uintptr_t address, bool is_load, bool runtime_file)
{
    struct frame_state state = stop_frame(&task->registers);
    state.address = address;
    return modules_stack_from(task, state, is_load || !runtime_file);
}

const struct call_tree *modules_tree(const struct space *space)
{
    return &space->modules->tree;
}
