/* Runs a function's call-frame instructions from .eh_frame, for the columns that a walk needs. */
#include "tracer/unwind/code_module.h"

#include "arch/binaries.h"

enum {
    DWARF_EXPRESSION = 255, /* stands for a register where an expression gives the frame */
    REMEMBERED_ROWS = 6,
    LEB_MORE = 0x80,
    LEB_BITS = 7,
    LEB_SIGN = 0x40,
    LINKED_FRAME_SIZE = 16, /* a saved frame pointer and a return address */
};

/* Reading past the end gives zeros. */
struct byte_cursor {
    const uint8_t *at, *end;
};

struct frame_program {
    uintptr_t start; /* of the function */
    uint64_t code_alignment;
    int64_t data_alignment;
    bool is_signal_frame;
    struct byte_cursor common; /* the instructions that set up the first row */
    struct byte_cursor own;
};

static uint64_t read_fixed(struct byte_cursor *cursor, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size && cursor->at < cursor->end; i++)
        value |= (uint64_t)*cursor->at++ << 8 * i;
    return value;
}

static uint64_t read_leb(struct byte_cursor *cursor, bool is_signed)
{
    uint64_t value = 0, byte = LEB_MORE;
    unsigned shift = 0;
    for (; byte & LEB_MORE && shift < 64; shift += LEB_BITS) {
        byte = read_fixed(cursor, 1);
        value |= (byte & ~LEB_MORE) << shift;
    }
    return is_signed && byte & LEB_SIGN && shift < 64 ? value | UINT64_MAX << shift : value;
}

static uint64_t read_uleb(struct byte_cursor *cursor)
{
    return read_leb(cursor, false);
}

static int64_t read_sleb(struct byte_cursor *cursor)
{
    return read_leb(cursor, true);
}

static void skip(struct byte_cursor *cursor, uint64_t size)
{
    cursor->at = size < (uint64_t)(cursor->end - cursor->at) ? cursor->at + size : cursor->end;
}

/* The content of the record at `place`, after its size; empty unless it lies within `tables`. */
static struct byte_cursor record_at(uintptr_t place, struct address_range tables)
{
    if (!range_holds(tables, place))
        place = tables.end;
    struct byte_cursor record = {(const uint8_t *)place, (const uint8_t *)tables.end};
    uint64_t size = read_fixed(&record, sizeof(uint32_t));
    record.end = size <= (uint64_t)(record.end - record.at) ? record.at + size : record.at;
    return record;
}

/* Reads the part that many functions share. Every compiler starts its augmentation with z. */
static bool read_common_part(struct byte_cursor record, struct frame_program *program)
{
    skip(&record, sizeof(uint32_t) + 1); /* the id and the version */
    if (read_fixed(&record, 1) != 'z')
        return false;
    program->is_signal_frame = false;
    for (uint8_t letter; (letter = read_fixed(&record, 1));)
        program->is_signal_frame |= letter == 'S';
    program->code_alignment = read_uleb(&record);
    program->data_alignment = read_sleb(&record);
    read_uleb(&record); /* the return address's column */
    skip(&record, read_uleb(&record));
    program->common = record;
    return true;
}

/* `instruction` and the result are addresses in the module's image. */
static bool frame_program_find(const struct code_module *module, uintptr_t instruction,
                               struct frame_program *program)
{
    struct elf_function function;
    if (!module->frame_data.end || !elf_function_before(&module->image, instruction, &function) ||
        !range_holds(function.code, instruction))
        return false;
    struct address_range tables = {module->frame_data.start + module->shift,
                                   module->frame_data.end + module->shift};
    struct byte_cursor own = record_at(function.description, tables);
    uintptr_t common_part = (uintptr_t)own.at;
    common_part -= read_fixed(&own, sizeof(uint32_t));
    skip(&own, 2 * sizeof(uint32_t)); /* the function's bounds */
    skip(&own, read_uleb(&own));
    program->start = function.code.start;
    program->own = own;
    return read_common_part(record_at(common_part, tables), program);
}

/* A column holds an offset from the caller's stack pointer, or one of these. */
enum {
    COLUMN_SAME = 0,
    COLUMN_UNDEFINED = INT32_MAX,
    COLUMN_ODD = INT32_MIN,
};

struct row {
    int32_t size;
    uint8_t base;
    int32_t frame_pointer, stack_pointer, return_address;
};

struct machine {
    const struct frame_program *function;
    struct byte_cursor program;
    uintptr_t location;
    struct row row, initial, remembered[REMEMBERED_ROWS];
    unsigned remembered_count;
};

static int32_t *column_of(struct row *row, uint64_t reg)
{
    return reg == DWARF_FRAME_POINTER    ? &row->frame_pointer
           : reg == DWARF_STACK_POINTER  ? &row->stack_pointer
           : reg == DWARF_RETURN_ADDRESS ? &row->return_address
                                         : NULL;
}

static void set_column(struct machine *machine, uint64_t reg, int32_t value)
{
    int32_t *column = column_of(&machine->row, reg);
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
    const int32_t *initial = column_of(&machine->initial, reg);
    if (initial)
        set_column(machine, reg, *initial);
}

/* The instructions whose first operand is the register that they describe. */
static bool describe_register(struct machine *machine, uint8_t opcode)
{
    struct byte_cursor *program = &machine->program;
    uint64_t reg = read_uleb(program);
    switch (opcode) {
    case DW_CFA_offset_extended:
        set_saved(machine, reg, read_uleb(program));
        return true;
    case DW_CFA_offset_extended_sf:
        set_saved(machine, reg, read_sleb(program));
        return true;
    case DW_CFA_restore_extended:
        restore_column(machine, reg);
        return true;
    case DW_CFA_undefined:
    case DW_CFA_same_value:
        set_column(machine, reg, opcode == DW_CFA_undefined ? COLUMN_UNDEFINED : COLUMN_SAME);
        return true;
    case DW_CFA_register:
        read_uleb(program);
        set_column(machine, reg, COLUMN_ODD);
        return true;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        skip(program, read_uleb(program));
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
    /* Three of the opcodes hold an operand in their low six bits. */
    uint8_t operand = opcode & ~DW_CFA_restore;
    switch (opcode & DW_CFA_restore ? opcode & DW_CFA_restore : opcode) {
    case DW_CFA_nop:
    case DW_CFA_GNU_window_save: /* now says that the return address is signed, or is no longer */
        return true;
    case DW_CFA_advance_loc:
        machine->location += operand * function->code_alignment;
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        machine->location +=
            read_fixed(program, 1U << (opcode - DW_CFA_advance_loc1)) * function->code_alignment;
        return true;
    case DW_CFA_offset:
        set_saved(machine, operand, read_uleb(program));
        return true;
    case DW_CFA_restore:
        restore_column(machine, operand);
        return true;
    case DW_CFA_remember_state:
        if (machine->remembered_count == REMEMBERED_ROWS)
            return false;
        machine->remembered[machine->remembered_count++] = *row;
        return true;
    case DW_CFA_restore_state:
        if (!machine->remembered_count)
            return false;
        *row = machine->remembered[--machine->remembered_count];
        return true;
    case DW_CFA_def_cfa:
        row->base = read_uleb(program);
        row->size = read_uleb(program);
        return true;
    case DW_CFA_def_cfa_sf:
        row->base = read_uleb(program);
        row->size = read_sleb(program) * function->data_alignment;
        return true;
    case DW_CFA_def_cfa_register:
        row->base = read_uleb(program);
        return true;
    case DW_CFA_def_cfa_offset:
        row->size = read_uleb(program);
        return true;
    case DW_CFA_def_cfa_offset_sf:
        row->size = read_sleb(program) * function->data_alignment;
        return true;
    case DW_CFA_def_cfa_expression:
        skip(program, read_uleb(program));
        row->base = DWARF_EXPRESSION;
        return true;
    case DW_CFA_GNU_args_size:
        read_uleb(program);
        return true;
    default:
        return describe_register(machine, opcode);
    }
}

static bool run_to(struct machine *machine, struct byte_cursor program, uintptr_t instruction)
{
    machine->program = program;
    while (machine->program.at < program.end && machine->location <= instruction)
        if (!execute(machine, read_fixed(&machine->program, 1)))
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
        row->return_address == COLUMN_ODD || row->frame_pointer == COLUMN_ODD)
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
