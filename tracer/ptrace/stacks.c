#include "tracer/ptrace/stacks.h"

#include "tracer/ptrace/module_copy.h"
#include "tracer/unwind/call_tree.h"
#include "tracer/unwind/odd_frames.h"

#include <glib.h>
#include <sys/uio.h>

enum {
    FIRST_WINDOW = 1 << 10, /* holds libc's frames */
    LATER_WINDOW = 8 << 10,
};

struct remote_stacks {
    struct call_tree tree;
    GPtrArray *copies; /* of struct module_copy, which the tree's modules point into */
};

struct remote_window {
    struct stack_window window;
    pid_t tid;
    uintptr_t words[LATER_WINDOW / sizeof(uintptr_t)];
};

static bool fetch_window(struct stack_window *window, uintptr_t address)
{
    struct remote_window *remote = (struct remote_window *)window;
    struct iovec here = {remote->words, window->size ? LATER_WINDOW : FIRST_WINDOW};
    struct iovec there = {(void *)address, here.iov_len};
    ssize_t size = process_vm_readv(remote->tid, &here, 1, &there, 1, 0);
    if (size <= 0)
        return false;
    window->start = address;
    window->size = size;
    window->shift = (uintptr_t)remote->words - address;
    return true;
}

static void run_here(void (*work)(void *), void *argument)
{
    work(argument);
}

struct remote_stacks *remote_stacks_new(bool whole_stacks)
{
    struct remote_stacks *stacks = g_new0(struct remote_stacks, 1);
    stacks->tree.whole_stacks = whole_stacks;
    stacks->tree.run_unwinder = whole_stacks && odd_frames_start() ? run_here : NULL;
    stacks->copies = g_ptr_array_new_with_free_func((GDestroyNotify)module_copy_release);
    return stacks;
}

struct remote_stacks *remote_stacks_copy(const struct remote_stacks *parent)
{
    struct remote_stacks *stacks = remote_stacks_new(parent->tree.whole_stacks);
    for (guint i = 0; i < parent->copies->len; i++)
        g_ptr_array_add(stacks->copies, module_copy_keep(parent->copies->pdata[i]));
    for (const struct tree_module *module = parent->tree.modules; module; module = module->next)
        call_tree_add_module(&stacks->tree, &module->code);
    return stacks;
}

void remote_stacks_free(struct remote_stacks *stacks)
{
    if (!stacks)
        return;
    call_tree_clear(&stacks->tree);
    g_ptr_array_unref(stacks->copies);
    g_free(stacks);
}

void remote_stacks_module_loaded(struct remote_stacks *stacks, const char *path, uintptr_t bias,
                                 uintptr_t start, uintptr_t end)
{
    struct module_copy *copy = module_copy_open(path);
    if (!copy) {
        struct code_module unreadable = {.span = {start, end}};
        call_tree_add_module(&stacks->tree, &unreadable);
        return;
    }
    struct code_module module = code_module_of(path, &copy->image, bias);
    if (copy->is_static_program)
        module.role = MODULE_LIBC;
    call_tree_add_module(&stacks->tree, &module);
    if (g_ptr_array_find(stacks->copies, copy, NULL))
        module_copy_release(copy);
    else
        g_ptr_array_add(stacks->copies, copy);
}

void remote_stacks_code_unmapped(struct remote_stacks *stacks, uintptr_t start, size_t size)
{
    call_tree_unmap(&stacks->tree, start, size);
}

uint32_t remote_stacks_id(struct remote_stacks *stacks, struct trace_stream *stream, pid_t tid,
                          struct frame_state state, bool is_load, bool runtime_file)
{
    struct remote_window remote;
    remote.window = (struct stack_window){.move = fetch_window};
    remote.tid = tid;
    struct call_node *outermost =
        call_tree_walk(&stacks->tree, &remote.window, state, is_load || !runtime_file);
    return call_tree_stack_id(&stacks->tree, stream, outermost);
}
