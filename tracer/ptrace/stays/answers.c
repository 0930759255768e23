/* Answers what a thread in the runtime asks. No call can be injected at such a stop. */
#include "tracer/ptrace/stays/stays.h"

#include "tracer/unwind/call_tree.h"

static const struct tree_module *module_at(struct space *space, uintptr_t address)
{
    const struct call_tree *tree = modules_tree(space);
    const struct tree_module *module = tree->modules;
    while (module && !range_holds(module->code.span, address))
        module = module->next;
    return module ?: &tree->elsewhere;
}

/* Only what is mapped from a program or library is taken to stay as it is. */
static bool is_generated(struct space *space, const struct kernel_mapping *mapping)
{
    return mapping->protection & PROT_WRITE || mapping->is_shared ||
           !(strcmp(mapping->path, "[vdso]") == 0 ||
             (mapping->has_file && module_at(space, mapping->start)->code.span.end));
}

static struct guard find_code(struct task *task, uintptr_t address)
{
    struct guard_table *told = &task->space->stays->code;
    struct guard code;
    if (guard_table_next(told, address, &code) && code.start <= address)
        return code;
    g_autoptr(GArray) mappings = proc_read_mappings(task->tid);
    const struct kernel_mapping *mapping = last_starting_by(mappings, address);
    if (!mapping || address >= mapping->end || !(mapping->protection & PROT_EXEC) ||
        !(mapping->protection & PROT_READ))
        return (struct guard){0};
    code = (struct guard){mapping->start, mapping->end, .offset = mapping->start,
                          .flags = is_generated(task->space, mapping)};
    return guard_table_put(told, code) ? code : (struct guard){0};
}

static uint32_t list_modules(struct space *space, struct runtime_module *list)
{
    uint32_t count = 0;
    for (const struct tree_module *module = modules_tree(space)->modules;
         module && count < RUNTIME_MODULES; module = module->next)
        list[count++] = (struct runtime_module){module->code.span, module->code.role,
                                                module->code.holds_io_library};
    return count;
}

/* A runtime file may make a read wait for anything, and has positions that are no offsets. */
static void describe_file(struct task *task, int fd, bool wants_position)
{
    struct runtime_file *file = &task->berth->exchange->files[(unsigned)fd % RUNTIME_FILES];
    struct opening *opening = open_files_find_any(task, fd);
    bool is_data = opening && opening->path && !opening->is_runtime;
    int mode = O_RDWR;
    if (is_data && wants_position)
        descriptor_state(task->tid, fd, NULL, &mode);
    file->has_position = is_data && wants_position && leases_grant(task, fd, opening);
    file->is_read_only = mode == O_RDONLY;
    file->id = is_data ? opening_id(opening, task) : 0;
    file->fd_plus_one = opening ? (unsigned)fd + 1 : 0;
}

void answers_give(struct task *task)
{
    struct runtime_exchange *exchange = task->berth->exchange;
    struct runtime_answer answer = {0};
    uint64_t subject = exchange->subject;
    uint8_t question = exchange->question;
    switch (question) {
    case ASKS_SPAN:
        answer.is_found = guards_span_at(subject, &answer.span);
        break;
    case ASKS_CODE:
        answer.code = find_code(task, subject);
        break;
    case ASKS_RULE:
        answer.rule = frame_rule_at(&module_at(task->space, subject)->code, subject);
        break;
    case ASKS_STACK:
        answer.number = modules_stack_from(task, exchange->state, true);
        break;
    case ASKS_MODULES:
        answer.number = list_modules(task->space, exchange->modules);
        break;
    case ASKS_FILE:
    case ASKS_POSITION:
        describe_file(task, (int)subject, question == ASKS_POSITION);
        break;
    default:
        answer.number = berth_next_segment(task->berth, subject);
    }
    exchange->answer = answer;
}
