/* Writes the translation of a block. No instruction that it adds changes a flag. */
#pragma once

#include "arch/aarch64/decode/emit.h"
#include "arch/shared/translate/processor.h"

/* A block under way. */
struct builder {
    struct translator *translator;
    struct code *hot;
    struct block *block;
    struct instruction instruction; /* the one being translated */
    uint32_t prefix;                /* a movprfx that must stay just before it, or 0 */
    uint32_t named;                 /* registers, by either */
    borrowed_registers borrowed;    /* whose values wait in the machine */
};

#define IN_MACHINE(field) GPR_MACHINE, offsetof(struct machine, field)

static inline size_t place_of_register(enum gpr reg)
{
    return offsetof(struct machine, program.registers) + reg * sizeof(uint64_t);
}

/* Takes registers that the instruction does not name, until `give_back`. */
void builder_borrow(struct builder *builder, enum gpr *registers, size_t count);
void builder_give_back(struct builder *builder);

/* For one of several ways on. The registers stay borrowed for the others. */
void emit_restore(const struct builder *builder);

/* Returns a register that holds the program's value of `wanted`: itself, or else `spare`. */
enum gpr emit_fetch(const struct builder *builder, enum gpr wanted, enum gpr spare);

/* Points the register at the 4 KiB around an address in the translator. Returns the rest. */
size_t emit_near(struct code *code, enum gpr to, const void *address);
void emit_find_machine(const struct translator *translator, struct code *code);

/* The next instruction in the hot area may fault on the program's behalf. */
void builder_note_origin(const struct builder *builder, const struct site *counted_at);

/*
 * The instruction itself, at `address` unless that is GPR_NONE. If it names GPR_MACHINE, `keeper`
 * points at the machine meanwhile.
 */
void builder_run(struct builder *builder, enum gpr address, enum gpr keeper,
                 const struct site *counted_at);

/* Writes a call-out to the cold area, and a jump to it. Returns its request. */
struct request *emit_exit(struct translator *translator, struct code *from, struct request request);
void emit_exit_to(const struct builder *builder, enum request_kind kind, uint64_t address);

/* These return whether the block goes on after the instruction. */
bool translate_branch(struct builder *builder);
bool translate_site(struct builder *builder, struct site *site);
