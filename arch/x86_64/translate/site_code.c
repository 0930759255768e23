/*
 * The code for an instruction that has met a guard. With `spare` holding its address:
 *
 *   hot    if the machine is stale           goto ask
 *          if spare is outside `counted`     goto other
 *          if spare is not `next`            goto list
 *          advance `next`
 *   count  raise the record's count; add the displacement to spare
 *   access restore RAX and the flags; run the instruction on [spare]; restore spare
 *
 *   list   if the list has no room           goto ask
 *          add the offset to it              goto count
 *   other  if spare is outside `passed`      goto ask
 *          add the displacement to spare     goto access
 *   ask    call out; take the real address that C leaves in the machine; goto access
 */
#include "arch/x86_64/translate/blocks.h"

struct check {
    struct translator *translator;
    struct site *site;
    enum gpr spare;
    const uint8_t *count, *access;           /* labels */
    uint8_t *to_list, *to_other, *to_ask[3]; /* jumps that wait for theirs */
};

static uint8_t *emit_jump_if_outside(struct code *code, enum gpr spare, const struct window *window)
{
    emit_with_register(code, OP_LOAD, GPR_RAX, spare);
    emit_with_word(code, OP_SUBTRACT, GPR_RAX, &window->start);
    emit_with_word(code, OP_COMPARE, GPR_RAX, &window->room);
    return emit_jump(code, IF_NOT_BELOW, code->at);
}

static void emit_take_address(const struct check *check)
{
    struct translator *translator = check->translator;
    const struct memory_operand *operand = &check->site->instruction.operands[0];
    struct code *hot = &translator->hot;
    emit_borrow(translator, check->spare);
    emit_borrow(translator, GPR_RAX);
    if (operand->addressing == ADDRESSING_MODRM)
        emit_with_operand(hot, OP_LOAD_ADDRESS, check->spare, operand);
    else
        emit_constant(hot, check->spare, operand->displacement);
    emit_save_flags(translator);
}

static void emit_count(struct check *check)
{
    struct machine *machine = &check->translator->machine;
    struct code *hot = &check->translator->hot;
    struct site *site = check->site;
    EMIT(hot, 0x80, 0x3d); /* cmp byte [stale], 0 */
    emit_distance(hot, &machine->stale, 1);
    EMIT(hot, 0);
    check->to_ask[0] = emit_jump(hot, IF_NOT_EQUAL, hot->at);
    check->to_other = emit_jump_if_outside(hot, check->spare, &site->counted);
    emit_with_word(hot, OP_COMPARE, check->spare, &site->next);
    check->to_list = emit_jump(hot, IF_NOT_EQUAL, hot->at);
    emit_with_word(hot, OP_LOAD, GPR_RAX, &site->fold.stride);
    emit_with_register(hot, OP_ADD, GPR_RAX, check->spare);
    emit_with_word(hot, OP_STORE, GPR_RAX, &site->next);

    check->count = hot->at;
    emit_with_word(hot, OP_LOAD, GPR_RAX, &site->fold.count);
    EMIT(hot, 0xff, 0x00); /* inc dword [rax] */
    emit_with_word(hot, OP_ADD, check->spare, &site->counted.displacement);
    emit_set_flag(hot, &machine->accessed);
}

static void emit_access(struct builder *builder, enum gpr spare)
{
    struct translator *translator = builder->translator;
    struct code *hot = &translator->hot;
    if (!builder->instruction.sets_arithmetic_flags)
        emit_restore_flags(translator);
    emit_give_back(translator, GPR_RAX);
    builder_note_origin(builder, spare, ORIGIN_COUNTED);
    hot->at += redirect_copy(&builder->instruction, spare, hot->at);
    emit_give_back(translator, spare);
}

static void emit_list(struct check *check)
{
    static const struct memory_operand at_rax = {.base = GPR_RAX, .index = GPR_NONE};
    struct code *cold = &check->translator->cold;
    struct site *site = check->site;
    retarget(check->to_list, cold->at);
    emit_with_word(cold, OP_LOAD, GPR_RAX, &site->fold.end);
    emit_with_word(cold, OP_COMPARE, GPR_RAX, &site->limit);
    check->to_ask[1] = emit_jump(cold, IF_NOT_BELOW, cold->at);
    emit_with_word(cold, OP_ADD, check->spare, &site->to_offset);
    emit_with_operand(cold, OP_STORE, check->spare, &at_rax);
    emit_with_word(cold, OP_SUBTRACT, check->spare, &site->to_offset);
    emit_with_word(cold, OP_ADD, GPR_RAX, &site->fold.offset_size);
    emit_with_word(cold, OP_STORE, GPR_RAX, &site->fold.end);
    emit_jump(cold, ALWAYS, check->count);
}

static void emit_other(struct check *check)
{
    struct code *cold = &check->translator->cold;
    const struct window *passed = &check->site->passed;
    retarget(check->to_other, cold->at);
    check->to_ask[2] = emit_jump_if_outside(cold, check->spare, passed);
    emit_with_word(cold, OP_LOAD, GPR_RAX, &passed->displacement);
    emit_with_register(cold, OP_ADD, check->spare, GPR_RAX);
    EMIT(cold, 0x48, 0x85, 0xc0); /* test rax, rax */
    emit_jump(cold, IF_EQUAL, check->access);
    emit_set_flag(cold, &check->translator->machine.accessed);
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
    for (size_t i = 0; i < COUNT_OF(check->to_ask); i++)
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

/* All that it may access lies within one operand at an address that `lea` can work out. */
static bool can_be_checked(const struct instruction *instruction)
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
        emit_exit(translator, ALWAYS, request);
        return false;
    }
    struct check check = {.translator = translator,
                          .site = site,
                          .spare = redirect_spare_register(&site->instruction)};
    builder->site = request.site;
    emit_take_address(&check);
    emit_count(&check);
    check.access = translator->hot.at;
    emit_access(builder, check.spare);
    emit_list(&check);
    emit_other(&check);
    request.kind = REQUEST_SITE;
    emit_ask(&check, request);
    return true;
}
