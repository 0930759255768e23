/*
 * The code for an instruction that has met a guard. It tests by subtracting, to spare the flags.
 *
 *          if the machine is stale                   goto ask
 *          if the address is outside `counted`       goto other
 *          if its stack may be another, or a lane is off   goto ask
 *          if the address is not the strand's next   goto single
 *          extend the run
 *   count  take the window's displacement
 *   access run the instruction with that added to its base; go on
 *
 *   single if the journal has no room                goto ask
 *          add a word to it                          goto count
 *   other  if the address is outside `passed`        goto sides
 *          take the window's displacement            goto access
 *   sides  unless a side window holds it             goto ask
 *          test as above, add a word to the journal  goto access
 *   ask    call out; take the displacement from what C leaves in the machine; goto access
 */
#include "arch/aarch64/translate/site_tests.h"

static void land(const struct check *check, const struct jumps *jumps)
{
    for (size_t i = 0; i < jumps->count; i++)
        aim_branch(jumps->places[i], check->hot->at);
}

static void emit_take_address(const struct check *check)
{
    static const uint8_t OPTIONS[] = {
        [EXTEND_NONE] = 3, [EXTEND_UNSIGNED_WORD] = 2, [EXTEND_SIGNED_WORD] = 6};
    const uint32_t add_extended = 0x8b200000, clear_bits = 0x8a200000, drop_tag = 0x9340dc00;
    const struct memory_operand *operand = &check->site->instruction.operand;
    struct code *hot = check->hot;
    enum gpr address = check->address;
    if (operand->base == GPR_NONE)
        emit_constant(hot, address, operand->offset);
    else
        emit_add_number(hot, address, emit_fetch(check->builder, operand->base, address),
                        operand->offset);
    if (operand->index != GPR_NONE)
        emit_with_registers(
            hot, add_extended | OPTIONS[operand->extension] << 13 | operand->shift << 10, address,
            address, emit_fetch(check->builder, operand->index, check->one));
    if (operand->is_aligned) {
        emit_constant(hot, check->one, operand->size - 1);
        emit_with_registers(hot, clear_bits, address, address, check->one);
    }
    emit_with_registers(hot, drop_tag, address, address, 0);
    emit_add_number(hot, check->at_site, check->at_site,
                    emit_near(hot, check->at_site, check->site));
}

static void emit_note_access(const struct check *check)
{
    emit_constant(check->hot, check->two, true);
    emit_transfer(check->hot, STORE_BYTE, check->two, IN_MACHINE(accessed));
}

static void emit_count(struct check *check)
{
    struct code *hot = check->hot;
    enum gpr one = check->one, two = check->two;
    emit_transfer(hot, LOAD_BYTE, one, IN_MACHINE(stale));
    emit_jump_if(check, IF_NOT_ZERO, &check->to_ask);
    emit_jump_if_outside(check, offsetof(struct site, counted), &check->to_other);
    emit_test_likeness(check);
    emit_less(check, check->address, IN_SITE(check, strand.next));
    emit_jump_if(check, IF_NOT_ZERO, &check->to_single);
    emit_transfer(hot, LOAD_64, one, IN_SITE(check, strand.stride));
    emit_with_registers(hot, OP_ADD, one, one, check->address);
    emit_transfer(hot, STORE_64, one, IN_SITE(check, strand.next));
    emit_transfer(hot, LOAD_64, one, IN_SITE(check, strand.run));
    emit_transfer(hot, LOAD_32, two, one, 0);
    emit_add_number(hot, two, two, 1);
    emit_transfer(hot, STORE_32, two, one, 0);

    check->count = hot->at;
    emit_transfer(hot, LOAD_64, one, IN_SITE(check, counted.displacement));
    emit_note_access(check);
}

static void emit_access(struct check *check)
{
    const struct memory_operand *operand = &check->site->instruction.operand;
    enum gpr base = check->address;
    check->access = check->hot->at;
    if (operand->base == GPR_NONE)
        emit_constant(check->hot, base, operand->offset);
    else
        base = emit_fetch(check->builder, operand->base, base);
    emit_with_registers(check->hot, OP_ADD, check->address, base, check->one);
    builder_run(check->builder, check->address, check->at_site, check->site);
}

/* Of the address plus `two`, both of which it uses up. */
static void emit_add_word(const struct check *check, enum gpr spare)
{
    struct code *hot = check->hot;
    emit_with_registers(hot, OP_ADD, check->address, check->address, check->two);
    size_t end = emit_near(hot, spare, &journal_of(check)->end);
    emit_transfer(hot, LOAD_64, check->two, spare, end);
    emit_transfer(hot, STORE_64, check->address, check->two, 0);
    emit_add_number(hot, check->two, check->two, sizeof(uint64_t));
    emit_transfer(hot, STORE_64, check->two, spare, end);
}

static void emit_single(struct check *check)
{
    land(check, &check->to_single);
    emit_test_room(check, &check->site->limit);
    emit_transfer(check->hot, LOAD_64, check->two, IN_SITE(check, to_word));
    emit_add_word(check, check->one);
    emit_branch(check->hot, ALWAYS, check->count);
}

static void emit_sides(struct check *check)
{
    struct code *hot = check->hot;
    enum gpr side = check->at_site, one = check->one;
    land(check, &check->to_sides);
    emit_test_likeness(check);
    emit_test_room(check, &journal_of(check)->limit);
    emit_transfer(hot, LOAD_64, one, IN_SITE(check, sides));
    emit_jump_if(check, IF_ZERO, &check->to_ask);
    emit_add_number(hot, side, one, -(int)sizeof(struct side_window));

    const uint8_t *next = hot->at;
    emit_add_number(hot, side, side, sizeof(struct side_window));
    emit_transfer(hot, LOAD_64, one, side, offsetof(struct side_window, end));
    emit_jump_if(check, IF_ZERO, &check->to_ask);
    emit_with_registers(hot, OP_SUBTRACT, one, check->address, one);
    emit_branch(hot, IF_NOT_NEGATIVE | one, next);
    emit_less(check, check->address, side, offsetof(struct side_window, start));
    emit_branch(hot, IF_NEGATIVE | one, next);

    emit_transfer(hot, LOAD_64, check->two, side, offsetof(struct side_window, to_word));
    emit_transfer(hot, LOAD_64, one, side, offsetof(struct side_window, word_to_real));
    emit_with_registers(hot, OP_ADD, one, one, check->two);
    emit_add_word(check, side);
    emit_note_access(check);
    emit_branch(hot, ALWAYS, check->access);
}

static void emit_other(struct check *check)
{
    land(check, &check->to_other);
    emit_jump_if_outside(check, offsetof(struct site, passed), &check->to_sides);
    emit_transfer(check->hot, LOAD_64, check->one, IN_SITE(check, passed.displacement));
    emit_branch(check->hot, IF_ZERO | check->one, check->access);
    emit_note_access(check);
    emit_branch(check->hot, ALWAYS, check->access);
}

static void emit_ask(const struct check *check, struct request request)
{
    struct translator *translator = check->builder->translator;
    struct code *hot = check->hot;
    land(check, &check->to_ask);
    emit_transfer(hot, STORE_64, check->address, IN_MACHINE(site_address));
    emit_transfer(hot, STORE_64, check->address, IN_MACHINE(asked_address));
    emit_restore(check->builder);
    struct request *made = emit_exit(translator, hot, request);
    made->place = hot->at;
    emit_find_machine(translator, hot);
    emit_transfer(hot, LOAD_64, check->one, IN_MACHINE(site_address));
    emit_less(check, check->one, IN_MACHINE(asked_address));
    emit_branch(hot, ALWAYS, check->access);
}

/* The rarer ways stay in the hot area, since a test of one bit reaches only 32 KiB. */
bool translate_site(struct builder *builder, struct site *site)
{
    struct translator *translator = builder->translator;
    struct request request = {.address = site->instruction.address,
                              .site = site - translator->tables->sites,
                              .kind = REQUEST_SITE};
    if (is_imitated(&site->instruction)) {
        request.kind = REQUEST_ASSIST;
        emit_exit(translator, builder->hot, request);
        return false;
    }
    enum gpr spares[4];
    builder_borrow(builder, spares, COUNT_OF(spares));
    struct check check = {.builder = builder,
                          .hot = builder->hot,
                          .site = site,
                          .address = spares[0],
                          .at_site = spares[1],
                          .one = spares[2],
                          .two = spares[3]};
    emit_take_address(&check);
    emit_count(&check);
    emit_access(&check);
    uint8_t *to_next = emit_branch(builder->hot, ALWAYS, builder->hot->at);
    emit_single(&check);
    emit_other(&check);
    emit_sides(&check);
    emit_ask(&check, request);
    aim_branch(to_next, builder->hot->at);
    builder_give_back(builder);
    return true;
}
