/* Translates the program's code, a block at a time. Zydis runs, so save the vector registers. */
#pragma once

#include "arch/shared/translate/processor.h"

/* A block or a loop under way. What a site has put away stays so until the program needs it. */
struct builder {
    struct translator *translator;
    struct block *block;
    struct instruction instruction; /* the one being translated */
    uint16_t site;                  /* its own, if it is one; in a loop, how many came before it */
    enum gpr lent;                  /* a register whose value is in the machine, or GPR_NONE */
    uint16_t unchanged;             /* registers whose values are always there too */
    bool has_saved_flags, is_loop;
};

/* The next instruction in the hot area may fault on the program's behalf. */
void builder_note_origin(struct builder *builder, enum gpr borrowed, enum origin_state state);

void builder_borrow(struct builder *builder, enum gpr reg);
void builder_give_back(struct builder *builder);

/* Brings back what the instruction needs of the program's state. */
void builder_ready(struct builder *builder);

/* Brings back all of it, as any way out of a block needs. */
void builder_settle(struct builder *builder);

/* For an instruction that is no site and no branch. */
void builder_copy(struct builder *builder);

bool can_be_moved(const struct instruction *instruction);

/* All that it may access lies within one operand at an address that `lea` can work out. */
bool can_be_checked(const struct instruction *instruction);

/* Writes a call-out, which `routine` carries out, to the cold area. Returns its request. */
struct request *emit_request(struct translator *translator, struct request request,
                             const uint8_t *routine);

/* A jump in the hot area to a call-out. */
void emit_exit(struct translator *translator, enum condition condition, struct request request);

/* A borrowed register's value waits in the machine. */
void emit_borrow(struct translator *translator, enum gpr reg);
void emit_give_back(struct translator *translator, enum gpr reg);

/* Through RAX, which must be borrowed. */
void emit_save_flags(struct translator *translator);
void emit_restore_flags(struct translator *translator);

/* generated.c. The check, of these bytes, is the way into a `body` that is whole. */
bool may_store_to_code(const struct instruction *instruction);
bool generated_block_ends_after(const struct instruction *instruction);
uint8_t *generated_emit_check(struct builder *builder, const uint8_t *body, const uint8_t *bytes,
                              size_t size);

/* These return whether the block goes on after the instruction. */
bool emit_leave(struct translator *translator, uint64_t address);
bool translate_branch(struct builder *builder);
bool translate_site(struct builder *builder, struct site *site);

static inline bool has_ordinary_address(const struct memory_operand *operand)
{
    return operand->segment == SEGMENT_FLAT && !operand->short_address;
}

static inline bool site_has_opmask(const struct site *site)
{
    return needs_vector_state(&site->instruction) &&
           site->instruction.lanes.mask_source == MASK_OPMASK;
}
