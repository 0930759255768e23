#include "arch/aarch64/translate/site_tests.h"

void emit_jump_if(struct check *check, enum test test, struct jumps *jumps)
{
    jumps->places[jumps->count++] = emit_branch(check->hot, test | check->one, check->hot->at);
}

void emit_less(const struct check *check, enum gpr value, enum gpr at_site, size_t field)
{
    emit_transfer(check->hot, LOAD_64, check->two, at_site, field);
    emit_with_registers(check->hot, OP_SUBTRACT, check->one, value, check->two);
}

void emit_jump_if_outside(struct check *check, size_t window, struct jumps *jumps)
{
    const uint32_t clear_top_bit =
        0x9240f800; /* the last window reaches the end of all addresses */
    emit_less(check, check->address, check->at_site, window + offsetof(struct window, start));
    emit_jump_if(check, IF_NEGATIVE, jumps);
    emit_transfer(check->hot, LOAD_64, check->two, check->at_site,
                  window + offsetof(struct window, room));
    if (window == offsetof(struct site, passed))
        emit_with_registers(check->hot, clear_top_bit, check->two, check->two, 0);
    emit_with_registers(check->hot, OP_SUBTRACT, check->one, check->one, check->two);
    emit_jump_if(check, IF_NOT_NEGATIVE, jumps);
}

static void emit_test_stack(struct check *check)
{
    emit_add_number(check->hot, check->one, GPR_SP, 0);
    emit_less(check, check->one, IN_SITE(check, stack_pointer));
    emit_jump_if(check, IF_NOT_ZERO, &check->to_ask);
    emit_transfer(check->hot, STORE_64, GPR_LINK, GPR_MACHINE, place_of_register(GPR_LINK));
    emit_transfer(check->hot, LOAD_64, check->one, IN_SITE(check, caller_place));
    emit_transfer(check->hot, LOAD_64, check->one, check->one, 0);
    emit_less(check, check->one, IN_SITE(check, caller));
    emit_jump_if(check, IF_NOT_ZERO, &check->to_ask);
}

static void emit_test_lanes(struct check *check)
{
    const uint32_t cntp = 0x25208000;
    const struct lanes *lanes = &check->site->instruction.lanes;
    int all = check->builder->translator->machine.program.vectors.length / lanes->width;
    emit(check->hot, cntp | __builtin_ctz(lanes->width) << 22 | lanes->predicate << 10 |
                         lanes->predicate << 5 | check->one);
    emit_add_number(check->hot, check->one, check->one, -all);
    emit_jump_if(check, IF_NOT_ZERO, &check->to_ask);
}

void emit_test_likeness(struct check *check)
{
    if (!check->site->has_one_stack)
        emit_test_stack(check);
    if (check->site->instruction.lanes.rule != LANES_ALL)
        emit_test_lanes(check);
}

void emit_test_room(struct check *check, const void *limit)
{
    struct code *hot = check->hot;
    emit_transfer(hot, LOAD_64, check->one, check->one,
                  emit_near(hot, check->one, &journal_of(check)->end));
    emit_less(check, check->one, check->two, emit_near(hot, check->two, limit));
    emit_jump_if(check, IF_NOT_NEGATIVE, &check->to_ask);
}
