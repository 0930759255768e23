/* Grows and prunes the tree. Nothing is freed while the program runs, so readers need no lock. */
#include "tracer/unwind/call_tree.h"

#include "common/clock.h"
#include "common/raw_memory.h"

enum {
    SLAB_SIZE = 64 << 10,
    MOST_NODES = 1 << 20,
    MOST_LIBC_FRAMES = 32, /* a full tree still takes this many frames on the way to a caller */
};

struct tree_slab {
    struct tree_slab *next;
    size_t used;
};

/* In a digital search tree, as siblings are. */
struct known_id {
    uint64_t hash;
    struct known_id *others[2];
    uint32_t id;
};

static void *allocate(struct call_tree *tree, size_t size)
{
    size = (size + sizeof(void *) - 1) & -sizeof(void *);
    if (!tree->slabs || tree->slabs->used + size > SLAB_SIZE) {
        struct tree_slab *slab = raw_allocate(SLAB_SIZE);
        if (!slab)
            return NULL;
        *slab = (struct tree_slab){tree->slabs, sizeof *slab};
        tree->slabs = slab;
    }
    void *memory = (char *)tree->slabs + tree->slabs->used;
    tree->slabs->used += size;
    return memory;
}

void call_tree_clear(struct call_tree *tree)
{
    for (struct tree_slab *slab = tree->slabs, *next; slab; slab = next) {
        next = slab->next;
        raw_free(slab, SLAB_SIZE);
    }
    if (tree->python_notes)
        raw_free(tree->python_notes, sizeof *tree->python_notes);
    *tree = (struct call_tree){0};
}

static void forget_nodes(struct tree_module *module, uintptr_t start, uintptr_t end)
{
    for (struct call_node *node = module->nodes; node; node = node->next_in_module)
        if (node->address >= start && node->address <= end)
            __atomic_store_n(&node->address, 0, __ATOMIC_RELAXED);
}

static void drop_module(struct call_tree *tree, struct tree_module **link)
{
    if (range_holds((*link)->code.span, tree->python.runtime))
        __atomic_store_n(&tree->python.runtime, 0, __ATOMIC_RELEASE);
    forget_nodes(*link, 0, UINTPTR_MAX);
    *link = (*link)->next;
}

void call_tree_unmap(struct call_tree *tree, uintptr_t start, size_t size)
{
    LOCKED(&tree->lock);
    for (struct tree_module **link = &tree->modules; *link;) {
        /* A program may move its text onto huge pages; a module goes with its unwind tables. */
        const struct code_module *code = &(*link)->code;
        uintptr_t vital = code->frame_data.start ? code->frame_data.start : code->span.start;
        if (vital - start < size)
            drop_module(tree, link);
        else
            link = &(*link)->next;
    }
}

void call_tree_add_module(struct call_tree *tree, const struct code_module *code)
{
    LOCKED(&tree->lock);
    for (struct tree_module **link = &tree->modules; *link;)
        if ((*link)->code.span.start < code->span.end && code->span.start < (*link)->code.span.end)
            drop_module(tree, link);
        else
            link = &(*link)->next;
    forget_nodes(&tree->elsewhere, code->span.start, code->span.end);

    size_t path_size = code->unsearched_path ? strlen(code->unsearched_path) + 1 : 0;
    struct tree_module *module = allocate(tree, sizeof *module + path_size);
    if (module) {
        *module = (struct tree_module){.code = *code, .next = tree->modules};
        if (path_size)
            module->code.unsearched_path = memcpy(module + 1, code->unsearched_path, path_size);
        tree->modules = module;
        tree->has_io_library |= code->holds_io_library;
    }
}

void call_tree_search_for_io_library(struct call_tree *tree, struct code_module *module)
{
    LOCKED(&tree->lock);
    if (module->unsearched_path && file_defines_io_library(module->unsearched_path)) {
        module->holds_io_library = tree->has_io_library = true;
        tree->searches_that_found++;
    }
    __atomic_store_n(&module->unsearched_path, NULL, __ATOMIC_RELEASE);
}

static struct tree_module *module_at(struct call_tree *tree, uintptr_t instruction)
{
    for (struct tree_module *module = tree->modules; module; module = module->next)
        if (range_holds(module->code.span, instruction))
            return module;
    return &tree->elsewhere;
}

static struct call_node *new_node(struct call_tree *tree, struct call_node *callee,
                                  uintptr_t address)
{
    struct call_node *node = allocate(tree, sizeof *node);
    if (!node)
        return NULL;
    uintptr_t instruction = callee ? address - 1 : address;
    struct tree_module *module = module_at(tree, instruction);
    *node = (struct call_node){
        .address = address,
        .rule = frame_rule_at(&module->code, instruction),
        .module = module,
        .depth = callee ? callee->depth + 1 : 1,
        .hides_caller = module->code.role != MODULE_PLAIN && (!callee || callee->hides_caller),
        .callee = callee,
        .next_in_module = module->nodes,
    };
    if (node->depth == CALL_TREE_DEPTH)
        node->rule.base = FRAME_OUTERMOST;
    module->nodes = node;
    tree->is_full = ++tree->node_count >= MOST_NODES;
    return node;
}

/* Returns the node with this address, or NULL with `link` at the place for it. */
static struct call_node *find_sibling(struct call_node ***link, uintptr_t address)
{
    for (uint64_t hash = address * 0x9e3779b97f4a7c15U;; hash = hash << 1 | hash >> 63) {
        struct call_node *node = __atomic_load_n(*link, __ATOMIC_ACQUIRE);
        if (!node || node->address == address)
            return node;
        *link = &node->siblings[hash >> 63];
    }
}

struct call_node *call_tree_branch(struct call_tree *tree, struct call_node *callee,
                                   uintptr_t address)
{
    struct call_node **first = callee ? &callee->callers : &tree->roots, **link = first;
    struct call_node *node = address ? find_sibling(&link, address) : NULL;
    bool is_needed = !callee || (callee->hides_caller && callee->depth < MOST_LIBC_FRAMES);
    if (node || !address || (tree->is_full && !is_needed))
        return node;

    LOCKED(&tree->lock);
    link = first;
    node = find_sibling(&link, address);
    if (!node) {
        node = new_node(tree, callee, address);
        __atomic_store_n(link, node, __ATOMIC_RELEASE);
    }
    return node;
}

static struct known_id **find_known(struct call_tree *tree, uint64_t hash)
{
    struct known_id **link = &tree->known_ids, *known;
    for (uint64_t bits = hash;
         (known = __atomic_load_n(link, __ATOMIC_ACQUIRE)) && known->hash != hash; bits <<= 1)
        link = &known->others[bits >> 63];
    return link;
}

uint32_t call_tree_known_id(struct call_tree *tree, uint64_t hash)
{
    const struct known_id *known = __atomic_load_n(find_known(tree, hash), __ATOMIC_ACQUIRE);
    return known && known->hash == hash ? known->id : 0;
}

void call_tree_keep_id(struct call_tree *tree, uint64_t hash, uint32_t id)
{
    struct known_id *known = allocate(tree, sizeof *known);
    if (!known)
        return;
    *known = (struct known_id){.hash = hash, .id = id};
    __atomic_store_n(find_known(tree, hash), known, __ATOMIC_RELEASE);
    tree->is_full = ++tree->node_count >= MOST_NODES;
}

static uint32_t write_stack(struct call_tree *tree, struct trace_stream *stream,
                            const struct call_node *outermost)
{
    uint64_t *end = tree->addresses + CALL_TREE_DEPTH, *first = end;
    for (const struct call_node *node = outermost; node; node = node->callee)
        if (call_node_is_noted(node))
            *--first = node->address;
    struct trace_stack_note note = {trace_writer_new_id(stream->writer), clock_monotonic_ns()};
    size_t size = (end - first) * sizeof *first;
    return trace_write_note(stream, TRACE_TAG_STACK, &note, sizeof note, first, size) ? note.id : 0;
}

uint32_t call_tree_define_stack(struct call_tree *tree, struct trace_stream *stream,
                                struct call_node *node)
{
    LOCKED(&tree->lock);
    if (tree->is_full && !tree->told_full) {
        tree->told_full = true;
        trace_write_gap(stream, TRACE_GAP_OTHER,
                        "a process had over a million distinct frames; later stacks are cut short");
    }
    if (!node->stack_id)
        __atomic_store_n(&node->stack_id, write_stack(tree, stream, node), __ATOMIC_RELEASE);
    return node->stack_id;
}
