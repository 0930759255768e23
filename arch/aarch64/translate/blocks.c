/* Most instructions are copied as they are. If one then meets a guard, it becomes a site. */
#include "arch/aarch64/translate/builder.h"

enum {
    LONGEST_EXCLUSIVE = 16,
    INSTRUCTION_BARRIER = 0xd5033fdf,
};

/* What is still to be translated. */
struct words {
    const uint32_t *next;
    size_t count;
    bool are_generated;
};

static bool is_prefix(uint32_t word)
{
    return (word & 0xfffffc00) == 0x0420bc00 || (word & 0xff3ee000) == 0x04102000;
}

static bool is_of_sve(uint32_t word)
{
    return bits_of(word, 25, 4) == 2;
}

/* A store of ours between an exclusive load and its store could make that fail every time. */
static bool reaches_store_untouched(const struct builder *builder, struct words rest)
{
    struct instruction next = builder->instruction;
    for (size_t i = 0; !rest.are_generated && i < MIN(rest.count, LONGEST_EXCLUSIVE); i++) {
        if (bit_of(registers_named(next.word), GPR_MACHINE))
            return false;
        if (next.memory == MEMORY_EXCLUSIVE && next.operand.writes)
            return true;
        instruction_decode(&next, next.address + INSTRUCTION_SIZE, rest.next[i], 0);
        if ((next.memory != MEMORY_NONE && next.memory != MEMORY_EXCLUSIVE) ||
            (next.flow != FLOW_NEXT && next.flow != FLOW_BRANCH))
            return false;
    }
    return false;
}

/* With the addition that follows an adrp. */
static uint64_t address_taken(const struct instruction *instruction, struct words rest)
{
    bool is_completed = rest.count && (*rest.next & 0xffc00000) == 0x91000000 &&
                        register_in(*rest.next, FIELD_N) == register_in(instruction->word, FIELD_T);
    return instruction->target + (is_completed ? bits_of(*rest.next, 10, 12) : 0);
}

static bool can_be_moved(const struct builder *builder, struct words rest)
{
    const struct instruction *instruction = &builder->instruction;
    if (instruction->flow == FLOW_ADDRESS)
        return !opens_restartable_sequence(instruction->address, address_taken(instruction, rest));
    if (instruction->memory == MEMORY_EXCLUSIVE && instruction->operand.reads)
        return reaches_store_untouched(builder, rest);
    if (builder->prefix)
        return instruction->memory == MEMORY_NONE && is_of_sve(instruction->word);
    return instruction->flow != FLOW_IN_PLACE && !is_prefix(instruction->word);
}

static void copy_instruction(struct builder *builder)
{
    const struct instruction *instruction = &builder->instruction;
    enum gpr spares[2], to = register_in(instruction->word, FIELD_T);
    bool is_literal = instruction->memory == MEMORY_LITERAL;
    builder_borrow(builder, spares, is_literal ? 2 : bit_of(builder->named, GPR_MACHINE));
    if (instruction->flow == FLOW_ADDRESS) {
        emit_constant(builder->hot, to == GPR_MACHINE ? spares[0] : to, instruction->target);
        if (to == GPR_MACHINE)
            emit_transfer(builder->hot, STORE_64, spares[0], GPR_MACHINE, place_of_register(to));
    } else {
        if (is_literal)
            emit_constant(builder->hot, spares[1], instruction->operand.offset);
        builder_run(builder, is_literal ? spares[1] : GPR_NONE,
                    builder->borrowed ? spares[0] : GPR_NONE, NULL);
    }
    builder_give_back(builder);
}

/* A prefix and its instruction count as one, at the first one's address. */
static void take_instruction(struct builder *builder, uint64_t address, struct words *rest)
{
    struct machine *machine = &builder->translator->machine;
    builder->prefix = is_prefix(*rest->next) && rest->count > 1 ? *rest->next : 0;
    size_t count = builder->prefix ? 2 : 1;
    uint32_t word = rest->next[count - 1];
    rest->next += count;
    rest->count -= count;
    instruction_decode(&builder->instruction, address, word, machine->program.vectors.length);
    builder->named = registers_named(word);
    machine->keeps_vectors |= is_of_sve(word) && machine->program.vectors.length;
}

static bool translate_instruction(struct builder *builder, struct words rest)
{
    const struct instruction *instruction = &builder->instruction;
    struct site *site = cache_find_site(builder->translator, instruction->address);
    if (site_is_for(site, instruction))
        return translate_site(builder, site);
    if (!can_be_moved(builder, rest)) {
        emit_exit_to(builder, REQUEST_LEAVE, instruction->address);
        return false;
    }
    if (instruction->flow != FLOW_NEXT && instruction->flow != FLOW_ADDRESS)
        return translate_branch(builder);
    copy_instruction(builder);
    return true;
}

/* A program needs a barrier to see its own changes, and other threads' must show in a loop. */
static bool generated_block_ends_after(const struct instruction *instruction)
{
    return instruction->word == INSTRUCTION_BARRIER ||
           (instruction->flow == FLOW_BRANCH && instruction->target <= instruction->address);
}

/* Returns how many words it has used. */
static size_t translate_words(struct builder *builder, struct words rest)
{
    const uint32_t *first = rest.next;
    uint64_t address = builder->block->address;
    for (size_t count = 0; count < BLOCK_INSTRUCTIONS && rest.count; count++) {
        take_instruction(builder, address, &rest);
        if (!translate_instruction(builder, rest))
            return rest.next - first;
        address = builder->block->address + (rest.next - first) * INSTRUCTION_SIZE;
        if (rest.are_generated && generated_block_ends_after(&builder->instruction))
            break;
    }
    emit_exit_to(builder, rest.next == first ? REQUEST_LEAVE : REQUEST_LINK, address);
    return rest.next - first;
}

/* Generated code can change with no call that we see, so the way in compares its words. */
static uint8_t *emit_check(struct builder *builder, const uint8_t *body, const uint32_t *words,
                           size_t count)
{
    struct code *hot = builder->hot;
    enum gpr spares[3];
    uint8_t *way_in = hot->at, *if_changed[2 * BLOCK_INSTRUCTIONS];
    builder->instruction.address = builder->block->address;
    emit_find_machine(builder->translator, hot);
    builder_borrow(builder, spares, COUNT_OF(spares));
    enum gpr address = spares[0], found = spares[1], expected = spares[2];
    emit_constant(hot, address, builder->block->address);
    for (size_t i = 0; i < count; i++) {
        builder_note_origin(builder, NULL);
        emit_transfer(hot, LOAD_32, found, address, i * INSTRUCTION_SIZE);
        emit_constant(hot, expected, words[i]);
        emit_with_registers(hot, OP_DIFFER, found, found, expected);
        if_changed[i] = emit_branch(hot, IF_NOT_ZERO | found, hot->at);
    }
    emit_restore(builder);
    emit_branch(hot, ALWAYS, body);

    for (size_t i = 0; i < count; i++)
        aim_branch(if_changed[i], hot->at);
    builder_give_back(builder);
    emit_exit_to(builder, REQUEST_CHANGED, builder->block->address);
    return way_in;
}

void block_emit(struct translator *translator, struct block *block, const uint8_t *bytes,
                size_t size, bool is_generated)
{
    struct builder builder = {.translator = translator, .hot = &translator->hot, .block = block};
    uint8_t *hot = translator->hot.at, *cold = translator->cold.at;
    const uint32_t *words = (const uint32_t *)bytes;
    size_t count = block->address % INSTRUCTION_SIZE ? 0 : size / INSTRUCTION_SIZE;
    emit_find_machine(translator, builder.hot);
    count = translate_words(&builder, (struct words){words, count, is_generated});
    block->code = is_generated ? emit_check(&builder, hot, words, count) : hot;
    publish_code(hot, translator->hot.at);
    publish_code(cold, translator->cold.at);
}

void block_divert(struct translator *translator, struct block *block)
{
    uint8_t *cold = translator->cold.at;
    emit_exit(translator, &(struct code){block->code},
              (struct request){.kind = REQUEST_LINK, .address = block->address});
    publish_code(cold, translator->cold.at);
    publish_code(block->code, block->code + INSTRUCTION_SIZE);
}

void link_request(uint8_t *place, const uint8_t *code)
{
    aim_branch(place, code);
    publish_code(place, place + INSTRUCTION_SIZE);
}
