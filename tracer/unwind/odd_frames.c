/*
 * libunwind's local unwinder takes the loader's lock, allocates for each thread and keeps a pipe
 * open. Its remote one does none of that, since every access goes through the functions below.
 */
#include "tracer/unwind/call_tree.h"

#include "arch/binaries.h"
#include "arch/page.h"

#include <dlfcn.h>
#include <libunwind.h>

#define LIBUNWIND_FILE "libunwind-" LIBUNWIND_TARGET ".so.8"
#define LOOK_UP(library, name) (unwind.name = dlsym(library, "_U" LIBUNWIND_TARGET "_" #name))

static struct {
    unw_addr_space_t space;
    __typeof__(unw_create_addr_space) *create_addr_space;
    __typeof__(unw_set_caching_policy) *set_caching_policy;
    __typeof__(unw_init_remote) *init_remote;
    __typeof__(unw_step) *step;
    __typeof__(unw_get_reg) *get_reg;
    int (*dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *,
                                     unw_proc_info_t *, int, void *);
} unwind;

static int find_function(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *function,
                         int needs_rules, void *argument)
{
    const struct code_module *module = ((struct odd_frame *)argument)->module;
    const struct frame_index *index = elf_frame_index(&module->image);
    if (!index || !range_holds(module->span, address))
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {
        .start_ip = module->span.start,
        .end_ip = module->span.end,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = (uintptr_t)index - module->shift,
                  .table_data = (uintptr_t)index->entries - module->shift,
                  .table_len = index->count * sizeof *index->entries / sizeof(unw_word_t)},
    };
    return unwind.dwarf_search_unwind_table(space, address, &table, function, needs_rules,
                                            argument);
}

static void release_function(unw_addr_space_t space, unw_proc_info_t *function, void *argument)
{
    (void)space, (void)function, (void)argument;
}

static int find_generated_code(unw_addr_space_t space, unw_word_t *list, void *argument)
{
    (void)space, (void)list, (void)argument;
    return -UNW_ENOINFO;
}

static int read_memory(UNUSED unw_addr_space_t space, unw_word_t address, unw_word_t *word,
                       int writing, void *argument)
{
    struct odd_frame *frame = argument;
    const struct code_module *module = frame->module;
    if (writing)
        return -UNW_EINVAL;
    struct address_range tables = {page_down(module->frame_data.start),
                                   page_up(module->frame_data.end)};
    if (range_holds(tables, address) && range_holds(tables, address + sizeof *word - 1)) {
        memcpy(word, (const void *)(address + module->shift), sizeof *word);
        return 0;
    }
    return stack_window_read(frame->window, address, word) ? 0 : -UNW_EINVAL;
}

static int read_register(UNUSED unw_addr_space_t space, unw_regnum_t reg, unw_word_t *word,
                         int writing, void *argument)
{
    const struct frame_state *state = &((struct odd_frame *)argument)->state;
    if (writing || (reg != UNW_REG_IP && reg != UNW_REG_SP && reg != DWARF_FRAME_POINTER))
        return -UNW_EBADREG;
    *word = reg == UNW_REG_IP   ? state->address
            : reg == UNW_REG_SP ? state->stack_pointer
                                : state->frame_pointer;
    return 0;
}

/* libunwind opens its pipe as it starts, and does without if no descriptor is to be had. */
static void create_space_without_pipe(void)
{
    unw_accessors_t accessors = {.find_proc_info = find_function,
                                 .put_unwind_info = release_function,
                                 .get_dyn_info_list_addr = find_generated_code,
                                 .access_mem = read_memory,
                                 .access_reg = read_register};
    struct rlimit usual;
    if (getrlimit(RLIMIT_NOFILE, &usual) ||
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max}))
        return;
    unwind.space = unwind.create_addr_space(&accessors, 0);
    if (unwind.space)
        unwind.set_caching_policy(unwind.space, UNW_CACHE_NONE);
    setrlimit(RLIMIT_NOFILE, &usual);
}

bool odd_frames_start(void)
{
    if (unwind.space)
        return true;
    /* In a namespace of its own it cannot take over C++ exceptions, has its own heap, and does
     * not decide which liblzma the program gets. */
    void *library = dlmopen(LM_ID_NEWLM, LIBUNWIND_FILE, RTLD_NOW | RTLD_LOCAL);
    if (library && LOOK_UP(library, create_addr_space) && LOOK_UP(library, set_caching_policy) &&
        LOOK_UP(library, init_remote) && LOOK_UP(library, step) && LOOK_UP(library, get_reg) &&
        LOOK_UP(library, dwarf_search_unwind_table))
        create_space_without_pipe();
    else
        dlerror();
    return unwind.space != NULL;
}

void odd_frame_step(void *argument)
{
    struct odd_frame *frame = argument;
    struct frame_state caller = {0};
    unw_cursor_t cursor;
    frame->stepped = unwind.space && !unwind.init_remote(&cursor, unwind.space, frame) &&
                     unwind.step(&cursor) > 0 &&
                     !unwind.get_reg(&cursor, UNW_REG_IP, &caller.address) &&
                     !unwind.get_reg(&cursor, UNW_REG_SP, &caller.stack_pointer);
    if (!frame->stepped)
        return;
    if (unwind.get_reg(&cursor, DWARF_FRAME_POINTER, &caller.frame_pointer))
        caller.frame_pointer = 0;
    frame->state = caller;
}
