/*
 * The code for an instruction that has met a guard. With `spare` holding its address:
 *
 *   hot    if the machine is stale           goto ask
 *          if spare is outside `counted`     goto other
 *          if the caller matters and differs goto ask
 *          if spare is `next`                advance that, and raise the run's count
 *          else if the journal has room      add a word to it
 *          else                              goto ask
 *          add the displacement to spare
 *   access restore RAX; run the instruction on [spare]
 *
 *   other  if spare is outside `passed`      goto sides
 *          add the displacement to spare     goto access
 *   sides  unless a side window holds it     goto ask
 *          test the caller, add a word and the displacement, and goto access
 *   ask    call out; take the real address that C leaves in the machine; goto access
 */
#include "arch/x86_64/translate/blocks.h"

struct check {
    struct translator *translator;
    struct site *site;
    enum gpr spare;
    const uint8_t *access;                    /* a label */
    uint8_t *to_other, *to_sides, *to_ask[9]; /* jumps that wait for theirs */
    size_t asks;
};

static const struct memory_operand AT_RAX = {.base = GPR_RAX, .index = GPR_NONE};

static uint8_t *emit_jump_if_outside(struct code *code, enum gpr spare, const struct window *window)
{
    emit_with_register(code, OP_LOAD, GPR_RAX, spare);
    emit_with_word(code, OP_SUBTRACT, GPR_RAX, &window->start);
    emit_with_word(code, OP_COMPARE, GPR_RAX, &window->room);
    return emit_jump(code, IF_NOT_BELOW, code->at);
}

static void emit_ask_if(struct check *check, struct code *code, enum condition condition)
{
    check->to_ask[check->asks++] = emit_jump(code, condition, code->at);
}

static void emit_test_caller(struct check *check, struct code *code)
{
    struct site *site = check->site;
    if (site->has_one_stack)
        return;
    emit_with_word(code, OP_COMPARE, GPR_RSP, &site->stack_pointer);
    emit_ask_if(check, code, IF_NOT_EQUAL);
    emit_with_word(code, OP_LOAD, GPR_RAX, &site->caller_place);
    emit_with_operand(code, OP_LOAD, GPR_RAX, &AT_RAX);
    emit_with_word(code, OP_COMPARE, GPR_RAX, &site->caller);
    emit_ask_if(check, code, IF_NOT_EQUAL);
}

/* The word is in the spare register, and the journal's end in RAX. */
static void emit_add_word(const struct check *check, struct code *code)
{
    struct journal *journal = &check->translator->tables->journal;
    emit_with_operand(code, OP_STORE, check->spare, &AT_RAX);
    EMIT(code, 0x48, 0x83, 0xc0, sizeof *journal->end); /* add rax */
    emit_with_word(code, OP_STORE, GPR_RAX, &journal->end);
}

static void emit_take_address(struct builder *builder, enum gpr spare)
{
    struct translator *translator = builder->translator;
    const struct memory_operand *operand = &builder->instruction.operands[0];
    if (builder->instruction.used_registers & gpr_bit(builder->lent))
        builder_give_back(builder);
    builder_borrow(builder, spare);
    emit_borrow(translator, GPR_RAX);
    if (operand->addressing == ADDRESSING_MODRM)
        emit_with_operand(&translator->hot, OP_LOAD_ADDRESS, spare, operand);
    else
        emit_constant(&translator->hot, spare, operand->displacement);
    if (!builder->has_saved_flags)
        emit_save_flags(translator);
}

static void emit_tests(struct check *check)
{
    struct code *hot = &check->translator->hot;
    struct site *site = check->site;
    EMIT(hot, 0x80, 0x3d); /* cmp byte [stale], 0 */
    emit_distance(hot, &check->translator->machine.stale, 1);
    EMIT(hot, 0);
    emit_ask_if(check, hot, IF_NOT_EQUAL);
    check->to_other = emit_jump_if_outside(hot, check->spare, &site->counted);
    emit_test_caller(check, hot);
}

static void emit_count(struct check *check)
{
    struct code *hot = &check->translator->hot;
    struct journal *journal = &check->translator->tables->journal;
    struct site *site = check->site;
    emit_with_word(hot, OP_COMPARE, check->spare, &site->strand.next);
    uint8_t *to_single = emit_jump(hot, IF_NOT_EQUAL, hot->at);
    emit_with_word(hot, OP_LOAD, GPR_RAX, &site->strand.stride);
    emit_with_register(hot, OP_ADD, GPR_RAX, check->spare);
    emit_with_word(hot, OP_STORE, GPR_RAX, &site->strand.next);
    emit_with_word(hot, OP_LOAD, GPR_RAX, &site->strand.run);
    EMIT(hot, 0xff, 0x00); /* inc dword [rax] */
    uint8_t *to_counted = emit_jump(hot, ALWAYS, hot->at);

    retarget(to_single, hot->at);
    emit_with_word(hot, OP_LOAD, GPR_RAX, &journal->end);
    emit_with_word(hot, OP_COMPARE, GPR_RAX, &site->limit);
    emit_ask_if(check, hot, IF_NOT_BELOW);
    emit_with_word(hot, OP_ADD, check->spare, &site->to_word);
    emit_add_word(check, hot);
    emit_with_word(hot, OP_SUBTRACT, check->spare, &site->to_word);

    retarget(to_counted, hot->at);
    emit_with_word(hot, OP_ADD, check->spare, &site->counted.displacement);
    emit_set_flag(hot, &check->translator->machine.accessed);
}

static void emit_access(struct builder *builder, enum gpr spare)
{
    struct translator *translator = builder->translator;
    const struct instruction *instruction = &builder->instruction;
    if (instruction->uses_flags && !instruction->sets_arithmetic_flags)
        emit_restore_flags(translator);
    emit_give_back(translator, GPR_RAX);
    builder_note_origin(builder, spare, ORIGIN_COUNTED);
    translator->hot.at += redirect_copy(instruction, spare, translator->hot.at);
    builder->has_saved_flags = !instruction->uses_flags;
}

static void emit_other(struct check *check)
{
    struct code *cold = &check->translator->cold;
    const struct window *passed = &check->site->passed;
    retarget(check->to_other, cold->at);
    check->to_sides = emit_jump_if_outside(cold, check->spare, passed);
    emit_with_word(cold, OP_LOAD, GPR_RAX, &passed->displacement);
    emit_with_register(cold, OP_ADD, check->spare, GPR_RAX);
    EMIT(cold, 0x48, 0x85, 0xc0); /* test rax, rax */
    emit_jump(cold, IF_EQUAL, check->access);
    emit_set_flag(cold, &check->translator->machine.accessed);
    emit_jump(cold, ALWAYS, check->access);
}

static void emit_with_side(struct code *code, enum operation operation, enum gpr reg, size_t field)
{
    emit_with_operand(
        code, operation, reg,
        &(struct memory_operand){.base = GPR_RAX, .index = GPR_NONE, .displacement = field});
}

static void emit_sides(struct check *check)
{
    struct machine *machine = &check->translator->machine;
    struct journal *journal = &check->translator->tables->journal;
    struct code *cold = &check->translator->cold;
    retarget(check->to_sides, cold->at);
    emit_with_word(cold, OP_LOAD, GPR_RAX, &journal->end);
    emit_with_word(cold, OP_COMPARE, GPR_RAX, &journal->limit);
    emit_ask_if(check, cold, IF_NOT_BELOW);
    emit_test_caller(check, cold);
    emit_with_word(cold, OP_LOAD, GPR_RAX, &check->site->sides);
    EMIT(cold, 0x48, 0x83, 0xe8, sizeof(struct side_window)); /* sub rax, which borrows from NULL */
    emit_ask_if(check, cold, IF_BELOW);

    const uint8_t *next = cold->at;
    EMIT(cold, 0x48, 0x83, 0xc0, sizeof(struct side_window));           /* add rax */
    EMIT(cold, 0x48, 0x83, 0x78, offsetof(struct side_window, end), 0); /* cmp qword [rax + ], 0 */
    emit_ask_if(check, cold, IF_EQUAL);
    emit_with_side(cold, OP_COMPARE, check->spare, offsetof(struct side_window, start));
    emit_jump(cold, IF_BELOW, next);
    emit_with_side(cold, OP_COMPARE, check->spare, offsetof(struct side_window, end));
    emit_jump(cold, IF_NOT_BELOW, next);

    emit_with_side(cold, OP_ADD, check->spare, offsetof(struct side_window, to_word));
    emit_with_side(cold, OP_LOAD, GPR_RAX, offsetof(struct side_window, word_to_real));
    emit_with_word(cold, OP_STORE, GPR_RAX, &machine->site_address);
    emit_with_word(cold, OP_LOAD, GPR_RAX, &journal->end);
    emit_add_word(check, cold);
    emit_with_word(cold, OP_ADD, check->spare, &machine->site_address);
    emit_set_flag(cold, &machine->accessed);
    emit_jump(cold, ALWAYS, check->access);
}

/* Without AVX512BW there is no `kmovq`, but then no mask has more than 16 bits either. */
static void emit_take_mask(struct code *cold, const struct lanes *lanes, uint64_t *mask)
{
    if (lanes->mask_bits <= 16)
        EMIT(cold, 0xc5, 0xf8, 0x93, 0xc0 | lanes->mask_register); /* kmovw eax, k */
    else
        EMIT(cold, 0xc4, 0xe1, 0xfb, 0x93, 0xc0 | lanes->mask_register); /* kmovq rax, k */
    emit_with_word(cold, OP_STORE, GPR_RAX, mask);
}

static void emit_ask(const struct check *check, struct request request)
{
    struct translator *translator = check->translator;
    struct machine *machine = &translator->machine;
    struct code *cold = &translator->cold;
    for (size_t i = 0; i < check->asks; i++)
        retarget(check->to_ask[i], cold->at);
    if (site_has_opmask(check->site))
        emit_take_mask(cold, &check->site->instruction.lanes, &machine->site_mask);
    emit_with_word(cold, OP_STORE, check->spare, &machine->site_address);
    emit_with_word(cold, OP_LOAD, check->spare, &machine->program.registers[check->spare]);
    struct request *made = emit_request(translator, request, runtime_call_out_saved);
    made->place = cold->at;
    emit_with_word(cold, OP_LOAD, check->spare, &machine->site_address);
    emit_jump(cold, ALWAYS, check->access);
}

bool can_be_checked(const struct instruction *instruction)
{
    const struct memory_operand *operand = &instruction->operands[0];
    enum lane_rule rule = instruction->lanes.rule;
    return instruction->flow == FLOW_NEXT && instruction->operand_count == 1 &&
           operand->addressing != ADDRESSING_IMPLIED && has_ordinary_address(operand) &&
           (rule == LANES_ALL || rule == LANES_MASKED || rule == LANES_PACKED);
}

bool translate_site(struct builder *builder, struct site *site)
{
    struct translator *translator = builder->translator;
    struct request request = {.address = site->instruction.address,
                              .site = site - translator->tables->sites};
    if (!can_be_checked(&site->instruction)) {
        request.kind = REQUEST_ASSIST;
        builder_settle(builder);
        emit_exit(translator, ALWAYS, request);
        return false;
    }
    struct check check = {.translator = translator,
                          .site = site,
                          .spare = redirect_spare_register(&site->instruction)};
    builder->site = request.site;
    emit_take_address(builder, check.spare);
    emit_tests(&check);
    emit_count(&check);
    check.access = translator->hot.at;
    emit_access(builder, check.spare);
    emit_other(&check);
    emit_sides(&check);
    request.kind = REQUEST_SITE;
    emit_ask(&check, request);
    return true;
}
