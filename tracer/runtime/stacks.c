/*
 * The thread walks its stack through a tree of its own, which only remembers what the tracer has
 * said: the rule for leaving each frame, and the id of each stack.
 */
#include "arch/page.h"
#include "common/raw_memory.h"
#include "tracer/loads/guards/probe.h"
#include "tracer/runtime/runtime.h"

enum {
    KNOWN_RULES = 8191,
    MOST_NODES = 50000, /* leaves room in the arena */
    FARTHEST_WIDENING = 64 << 10,
};

struct known_rule {
    uintptr_t instruction;
    struct frame_rule rule;
};

struct frame_rule frame_rule_at(UNUSED const struct code_module *module, uintptr_t instruction)
{
    struct runtime_thread *self = runtime_self();
    struct known_rule spare = {0};
    self->rules = self->rules ?: raw_allocate(KNOWN_RULES * sizeof spare);
    struct known_rule *known = self->rules ? &self->rules[instruction % KNOWN_RULES] : &spare;
    if (known->instruction != instruction)
        *known = (struct known_rule){instruction, runtime_ask(ASKS_RULE, instruction)->rule};
    return self->is_orphan ? (struct frame_rule){.base = FRAME_OUTERMOST} : known->rule;
}

bool file_defines_io_library(UNUSED const char *path)
{
    return false;
}

/* Only the tracer has libunwind. */
void odd_frame_step(UNUSED void *argument)
{
    runtime_self()->walk_is_partial = true;
}

static void run_here(void (*work)(void *), void *argument)
{
    work(argument);
}

/* The window grows upwards along one stack, and starts afresh on another. */
static bool move_window(struct stack_window *window, uintptr_t address)
{
    uintptr_t page = page_down(address), end = window->start + window->size;
    bool is_ahead = window->size && page - end < FARTHEST_WIDENING;
    bool is_behind = window->size && window->start - page < FARTHEST_WIDENING;
    uintptr_t first = is_ahead ? end : page, last = is_behind ? window->start - 1 : page;
    for (uintptr_t at = first; at <= last; at += page_size())
        if (!probe_readable(at)) {
            bool was_widening = window->size;
            window->size = 0;
            return was_widening && move_window(window, address);
        }
    window->start = is_ahead ? window->start : page;
    window->size = (is_behind ? end : page + page_size()) - window->start;
    return true;
}

void runtime_forget_window(void)
{
    runtime_self()->window = (struct stack_window){.move = move_window};
}

void runtime_forget_stacks(void)
{
    struct runtime_thread *self = runtime_self();
    self->has_modules = false;
    if (self->rules)
        raw_free(self->rules, KNOWN_RULES * sizeof *self->rules);
    self->rules = NULL;
}

static void plant_tree(struct runtime_thread *self)
{
    call_tree_clear(&self->tree);
    self->tree.whole_stacks = self->exchange->whole_stacks;
    self->tree.run_unwinder = self->tree.whole_stacks ? run_here : NULL;
    uint32_t count = runtime_ask(ASKS_MODULES, 0)->number;
    self->has_modules = count < RUNTIME_MODULES;
    FOR_EACH_IN(module, self->exchange->modules, count)
        call_tree_add_module(&self->tree,
                             &(struct code_module){.span = module->span,
                                                   .role = module->role,
                                                   .holds_io_library = module->holds_io_library});
}

/* NULL unless the tracer's walk would end at the same frame. */
static struct call_node *walk(struct runtime_thread *self, struct frame_state state)
{
    if (self->exchange->has_python)
        return NULL;
    self->walk_is_partial = false;
    if (!self->has_modules || self->tree.node_count > MOST_NODES)
        plant_tree(self);
    struct call_node *last = call_tree_walk(&self->tree, &self->window, state, true);
    return self->has_modules && !self->walk_is_partial ? last : NULL;
}

uint32_t runtime_stack_id(struct frame_state state)
{
    struct runtime_thread *self = runtime_self();
    struct call_node *last = walk(self, state);
    self->latest_walk = last;
    if (last && last->stack_id)
        return last->stack_id;
    self->exchange->state = state;
    uint32_t id = runtime_ask(ASKS_STACK, 0)->number;
    if (self->exchange->news & NEWS_OF_MODULES) { /* the tracer's walk has found an I/O library */
        self->has_modules = false;
        self->latest_walk = NULL;
    } else if (last) {
        last->stack_id = id;
    }
    return id;
}

uintptr_t host_load_caller_place(struct frame_state state)
{
    return call_tree_caller_place(&runtime_self()->tree, runtime_self()->latest_walk, state);
}

bool host_load_has_one_stack(struct frame_state state)
{
    struct runtime_thread *self = runtime_self();
    if (self->exchange->whole_stacks)
        return false;
    runtime_stack_id(state);
    return self->latest_walk && !self->latest_walk->callee && !self->latest_walk->hides_caller;
}
