/* Follows only how values are put into one another. A call is a value that holds its arguments. */
#include "analyzer/formats/zip/pickle.h"

enum {
    MOST_STEPS = 1 << 21,
    DEEPEST = 64,
    LONGEST_PATH = 1024,
    NONE = 0, /* a value that holds nothing, and the end of a list of links */
};

struct value {
    struct slice text; /* of a string, or of a storage its key */
    uint32_t number;   /* of an integer; of a list or tuple, its length */
    uint32_t first_link, last_link;
    bool is_storage, was_visited;
};

struct link {
    uint32_t key, value, next;
};

struct machine {
    struct bytes from;
    GArray *values, *links, *stack, *marks;
    GHashTable *memo;
    bool has_failed;
};

#define value_at(machine, index) (&g_array_index((machine)->values, struct value, index))
#define link_at(machine, index) (&g_array_index((machine)->links, struct link, index))
#define stack_at(machine, index) g_array_index((machine)->stack, uint32_t, index)

static uint32_t new_value(struct machine *machine, struct value value)
{
    return g_array_append_val(machine->values, value)->len - 1;
}

static void push(struct machine *machine, struct value value)
{
    array_add(machine->stack, new_value(machine, value));
}

static void add_link(struct machine *machine, uint32_t holder, uint32_t key, uint32_t value)
{
    struct value *into = value_at(machine, holder);
    *(into->last_link ? &link_at(machine, into->last_link)->next : &into->first_link) =
        machine->links->len;
    into->last_link = machine->links->len;
    array_add(machine->links, (struct link){key, value, NONE});
}

static uint32_t top(struct machine *machine)
{
    machine->has_failed |= machine->stack->len == 0;
    return machine->has_failed ? NONE : stack_at(machine, machine->stack->len - 1);
}

static size_t count_from_mark(struct machine *machine)
{
    GArray *marks = machine->marks;
    if ((machine->has_failed |= marks->len == 0))
        return 0;
    size_t count = machine->stack->len - (size_t)g_array_index(marks, uint32_t, marks->len - 1);
    g_array_set_size(marks, marks->len - 1);
    return count;
}

enum naming {
    BY_KEY,
    BY_PLACE,
    UNNAMED,
};

/* Moves the top values into the one below them, or into a new one. */
static void gather(struct machine *machine, size_t count, enum naming naming, bool is_new)
{
    if ((machine->has_failed |=
         count > machine->stack->len || (!is_new && count == machine->stack->len)))
        return;
    size_t first = machine->stack->len - count, step = naming == BY_KEY ? 2 : 1;
    uint32_t holder =
        is_new ? new_value(machine, (struct value){.number = 0}) : stack_at(machine, first - 1);
    for (size_t i = first; i + step <= machine->stack->len; i += step) {
        uint32_t key = naming == BY_KEY ? stack_at(machine, i) : NONE;
        if (naming == BY_PLACE)
            key = new_value(machine, (struct value){.number = value_at(machine, holder)->number++});
        add_link(machine, holder, key, stack_at(machine, i + step - 1));
    }
    g_array_set_size(machine->stack, first);
    if (is_new)
        g_array_append_val(machine->stack, holder);
}

/* The id is ("storage", type, key, device, size). */
static void make_storage(struct machine *machine)
{
    struct value *id = value_at(machine, top(machine));
    const struct link *key =
        link_at(machine, link_at(machine, link_at(machine, id->first_link)->next)->next);
    *id = (struct value){value_at(machine, key->value)->text, .is_storage = true};
}

static void push_text(struct machine *machine, unsigned width)
{
    struct bytes text = take_bytes(&machine->from, take_number(&machine->from, width));
    push(machine, (struct value){.text = slice_of_bytes(text)});
}

static void skip_line(struct bytes *from)
{
    while (!from->overrun && take_number(from, 1) != '\n')
        continue;
}

static void remember(struct machine *machine, uint64_t slot)
{
    g_hash_table_insert(machine->memo, GSIZE_TO_POINTER(slot), GUINT_TO_POINTER(top(machine)));
}

/* The opcodes of protocols 2 to 5 that Python writes. False at the end. */
static bool step(struct machine *machine)
{
    struct bytes *from = &machine->from;
    uint8_t code = take_number(from, 1);
    // clang-format off
    switch (code) {
    case '.': return false;
    case 0x80: skip(from, 1); break; /* the protocol */
    case 0x95: skip(from, 8); break; /* a frame */
    case '(': array_add(machine->marks, machine->stack->len); break;
    case 'q': case 'r': remember(machine, take_number(from, code == 'q' ? 1 : 4)); break;
    case 0x94: remember(machine, g_hash_table_size(machine->memo)); break;
    case 'h': case 'j': {
        void *slot = GSIZE_TO_POINTER(take_number(from, code == 'h' ? 1 : 4));
        array_add(machine->stack, GPOINTER_TO_UINT(g_hash_table_lookup(machine->memo, slot)));
        break;
    }
    case 'K': case 'M': case 'J':
        push(machine, (struct value){.number = take_number(from, code == 'K' ? 1 : code == 'M' ? 2 : 4)});
        break;
    case 'U': case 'C': case 0x8a: case 0x8c: push_text(machine, 1); break;
    case 'T': case 'B': case 'X': case 0x8b: push_text(machine, 4); break;
    case 0x8d: case 0x8e: case 0x96: push_text(machine, 8); break;
    case 'G': skip(from, 8); gather(machine, 0, UNNAMED, true); break;
    case 'c': skip_line(from); skip_line(from); gather(machine, 0, UNNAMED, true); break;
    case 'N': case ')': case ']': case '}': case 0x88: case 0x89: case 0x8f:
        gather(machine, 0, UNNAMED, true);
        break;
    case 0x85: case 0x86: case 0x87: gather(machine, code - 0x84, UNNAMED, true); break;
    case 't': case 0x91: gather(machine, count_from_mark(machine), UNNAMED, true); break;
    case 'R': case 0x81: case 0x93: gather(machine, 2, UNNAMED, true); break;
    case 0x92: gather(machine, 3, UNNAMED, true); break;
    case 'b': gather(machine, 1, UNNAMED, false); break;
    case 'a': gather(machine, 1, BY_PLACE, false); break;
    case 'e': case 0x90: gather(machine, count_from_mark(machine), BY_PLACE, false); break;
    case 's': gather(machine, 2, BY_KEY, false); break;
    case 'u': gather(machine, count_from_mark(machine), BY_KEY, false); break;
    case 'Q': make_storage(machine); break;
    default: machine->has_failed = true;
    }
    // clang-format on
    return !(machine->has_failed |= from->overrun);
}

struct search {
    struct machine *machine;
    GString *path;
    storage_visitor *visit;
    void *context;
};

static void search_in(const struct search *search, uint32_t index, unsigned depth)
{
    struct value *value = value_at(search->machine, index);
    GString *path = search->path;
    size_t length = path->len;
    if (value->was_visited || depth > DEEPEST || length > LONGEST_PATH)
        return;
    value->was_visited = true;
    if (value->is_storage && length > 0)
        search->visit(search->context, value->text, path->str + 1);
    for (uint32_t at = value->first_link; at != NONE; at = link_at(search->machine, at)->next) {
        const struct link *link = link_at(search->machine, at);
        const struct value *key = value_at(search->machine, link->key);
        if (key->text.length)
            g_string_append_len(g_string_append_c(path, '.'), key->text.text,
                                (gssize)MIN(key->text.length, LONGEST_PATH));
        else if (link->key != NONE)
            g_string_append_printf(path, ".%u", key->number);
        search_in(search, link->value, depth + 1);
        g_string_truncate(path, length);
    }
}

void pickle_find_storages(struct bytes pickle, storage_visitor *visit, void *context)
{
    struct machine machine = {pickle,
                              array_of(struct value),
                              array_of(struct link),
                              array_of(uint32_t),
                              array_of(uint32_t),
                              g_hash_table_new(NULL, NULL),
                              false};
    array_add(machine.values, (struct value){.number = 0});
    array_add(machine.links, (struct link){0});
    for (unsigned steps = 1; step(&machine); steps++)
        machine.has_failed |= steps == MOST_STEPS;
    uint32_t root = top(&machine);
    g_autoptr(GString) path = g_string_new(NULL);
    if (!machine.has_failed)
        search_in(&(struct search){&machine, path, visit, context}, root, 0);
    free_all(machine.values, machine.links, machine.stack, machine.marks, machine.memo);
}
