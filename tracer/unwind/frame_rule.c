/* Runs call-frame instructions, keeping only the columns that a walk needs. */
#include "tracer/unwind/code_module.h"

#include "arch/binaries.h"
#include "tracer/unwind/frame_program.h"

enum {
    DWARF_EXPRESSION = 255, /* stands for a register where an expression gives the frame */
    REMEMBERED_ROWS = 6,
    LINKED_FRAME_SIZE = 16, /* a saved frame pointer and a return address */
};

enum cfa_opcode {
    CFA_NOP = 0x00,
    CFA_ADVANCE_1 = 0x02,
    CFA_ADVANCE_2 = 0x03,
    CFA_ADVANCE_4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEFINE = 0x0c,
    CFA_DEFINE_REGISTER = 0x0d,
    CFA_DEFINE_OFFSET = 0x0e,
    CFA_DEFINE_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SIGNED = 0x11,
    CFA_DEFINE_SIGNED = 0x12,
    CFA_DEFINE_OFFSET_SIGNED = 0x13,
    CFA_VALUE_EXPRESSION = 0x16,
    CFA_GNU_ARGUMENTS_SIZE = 0x2e,
    /* These three hold an operand in their low six bits. */
    CFA_ADVANCE = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

/* A column holds an offset from the caller's stack pointer, or one of these. */
enum {
    COLUMN_SAME = 0,
    COLUMN_UNDEFINED = INT16_MAX,
    COLUMN_ODD = INT16_MIN,
};

struct row {
    int32_t size;
    uint8_t base;
    int16_t frame_pointer, stack_pointer, return_address;
};

struct machine {
    const struct frame_program *function;
    struct byte_cursor program;
    uintptr_t location;
    struct row row, initial, remembered[REMEMBERED_ROWS];
    unsigned remembered_count;
};

static int16_t *column_of(struct row *row, uint64_t reg)
{
    return reg == DWARF_FRAME_POINTER    ? &row->frame_pointer
           : reg == DWARF_STACK_POINTER  ? &row->stack_pointer
           : reg == DWARF_RETURN_ADDRESS ? &row->return_address
                                         : NULL;
}

static void set_column(struct machine *machine, uint64_t reg, int16_t value)
{
    int16_t *column = column_of(&machine->row, reg);
    if (column)
        *column = value;
}

static void set_saved(struct machine *machine, uint64_t reg, int64_t factored)
{
    int64_t offset = factored * machine->function->data_alignment;
    set_column(machine, reg, offset < 0 && offset > COLUMN_ODD ? offset : COLUMN_ODD);
}

static void restore_column(struct machine *machine, uint64_t reg)
{
    const int16_t *initial = column_of(&machine->initial, reg);
    if (initial)
        set_column(machine, reg, *initial);
}

static void skip_expression(struct byte_cursor *program)
{
    cursor_skip(program, cursor_read_uleb(program));
}

/* The instructions whose first operand is the register that they describe. */
static bool describe_register(struct machine *machine, uint8_t opcode)
{
    struct byte_cursor *program = &machine->program;
    uint64_t reg = cursor_read_uleb(program);
    switch (opcode) {
    case CFA_OFFSET_EXTENDED:
        set_saved(machine, reg, cursor_read_uleb(program));
        return true;
    case CFA_OFFSET_EXTENDED_SIGNED:
        set_saved(machine, reg, cursor_read_sleb(program));
        return true;
    case CFA_RESTORE_EXTENDED:
        restore_column(machine, reg);
        return true;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        set_column(machine, reg, opcode == CFA_UNDEFINED ? COLUMN_UNDEFINED : COLUMN_SAME);
        return true;
    case CFA_REGISTER:
        cursor_read_uleb(program);
        set_column(machine, reg, COLUMN_ODD);
        return true;
    case CFA_EXPRESSION:
    case CFA_VALUE_EXPRESSION:
        skip_expression(program);
        set_column(machine, reg, COLUMN_ODD);
        return true;
    default:
        return false;
    }
}

static bool execute(struct machine *machine, uint8_t opcode)
{
    struct byte_cursor *program = &machine->program;
    struct row *row = &machine->row;
    const struct frame_program *function = machine->function;
    uint8_t operand = opcode & ~CFA_RESTORE;
    switch (opcode & CFA_RESTORE ? opcode & CFA_RESTORE : opcode) {
    case CFA_NOP:
        return true;
    case CFA_ADVANCE:
        machine->location += operand * function->code_alignment;
        return true;
    case CFA_ADVANCE_1:
    case CFA_ADVANCE_2:
    case CFA_ADVANCE_4:
        machine->location +=
            cursor_read_fixed(program, 1U << (opcode - CFA_ADVANCE_1)) * function->code_alignment;
        return true;
    case CFA_OFFSET:
        set_saved(machine, operand, cursor_read_uleb(program));
        return true;
    case CFA_RESTORE:
        restore_column(machine, operand);
        return true;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == REMEMBERED_ROWS)
            return false;
        machine->remembered[machine->remembered_count++] = *row;
        return true;
    case CFA_RESTORE_STATE:
        if (!machine->remembered_count)
            return false;
        *row = machine->remembered[--machine->remembered_count];
        return true;
    case CFA_DEFINE:
        row->base = cursor_read_uleb(program);
        row->size = cursor_read_uleb(program);
        return true;
    case CFA_DEFINE_SIGNED:
        row->base = cursor_read_uleb(program);
        row->size = cursor_read_sleb(program) * function->data_alignment;
        return true;
    case CFA_DEFINE_REGISTER:
        row->base = cursor_read_uleb(program);
        return true;
    case CFA_DEFINE_OFFSET:
        row->size = cursor_read_uleb(program);
        return true;
    case CFA_DEFINE_OFFSET_SIGNED:
        row->size = cursor_read_sleb(program) * function->data_alignment;
        return true;
    case CFA_DEFINE_EXPRESSION:
        skip_expression(program);
        row->base = DWARF_EXPRESSION;
        return true;
    case CFA_GNU_ARGUMENTS_SIZE:
        cursor_read_uleb(program);
        return true;
    default:
        return describe_register(machine, opcode);
    }
}

static bool run_to(struct machine *machine, struct byte_cursor program, uintptr_t instruction)
{
    machine->program = program;
    while (machine->program.at < program.end && machine->location <= instruction)
        if (!execute(machine, cursor_read_fixed(&machine->program, 1)))
            return false;
    return true;
}

static struct frame_rule rule_of_row(const struct row *row)
{
    const int word = sizeof(uintptr_t);
    if (row->return_address == COLUMN_UNDEFINED)
        return (struct frame_rule){.base = FRAME_OUTERMOST};
    if ((row->base != DWARF_STACK_POINTER && row->base != DWARF_FRAME_POINTER) ||
        row->stack_pointer != COLUMN_SAME || row->return_address % word ||
        row->return_address < INT8_MIN * word || row->frame_pointer == COLUMN_ODD)
        return (struct frame_rule){.base = FRAME_ODD};
    return (struct frame_rule){.size = row->size,
                               .return_word = row->return_address / word,
                               .saved_frame_pointer = row->frame_pointer == COLUMN_UNDEFINED
                                                          ? COLUMN_SAME
                                                          : row->frame_pointer,
                               .base = row->base == DWARF_STACK_POINTER ? FRAME_FROM_STACK_POINTER
                                                                        : FRAME_FROM_FRAME_POINTER};
}

struct frame_rule frame_rule_at(const struct code_module *module, uintptr_t instruction)
{
    struct frame_program function;
    instruction += module->shift;
    if (!frame_program_find(module, instruction, &function))
        return (struct frame_rule){LINKED_FRAME_SIZE, -LINKED_FRAME_SIZE, -1, FRAME_GUESSED};
    if (function.is_signal_frame)
        return (struct frame_rule){.base = FRAME_SIGNAL};
    struct machine machine = {.function = &function, .location = function.start};
    bool understood = run_to(&machine, function.common, instruction);
    machine.initial = machine.row;
    understood = understood && run_to(&machine, function.own, instruction);
    return understood ? rule_of_row(&machine.row) : (struct frame_rule){.base = FRAME_ODD};
}
