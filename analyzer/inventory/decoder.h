/* Walks machine code with capstone, and follows the constants that registers are given. */
#pragma once

#include "analyzer/symbols/binary.h"

#include <capstone.h>

/* Loaded on first use: relocating its tables would add over a millisecond to every command. */
struct capstone {
    __typeof__(cs_open) *open;
    __typeof__(cs_close) *close;
    __typeof__(cs_option) *option;
    __typeof__(cs_malloc) *malloc;
    __typeof__(cs_free) *free;
    __typeof__(cs_disasm_iter) *disasm_iter;
    __typeof__(cs_insn_group) *insn_group;
    __typeof__(cs_regs_access) *regs_access;
};

const struct capstone *capstone_load(GError **error);

enum {
    DECODER_REGISTERS = 32
};

/* What one instruction does, as far as an inventory cares. */
struct effect {
    uint64_t address;
    uint64_t target;  /* an address that it jumps to, loads from or takes; or 0 */
    bool is_transfer; /* a call or a jump */
    bool is_system_call;
    bool is_landing_pad; /* endbr64 or bti, with which a stub may start */

    /* The number that a system call, or a call of syscall(), would have here. */
    bool has_number;
    uint64_t number;
};

typedef struct decoder {
    const struct architecture *architecture;
    const struct capstone *capstone;
    csh handle;
    cs_insn *instruction;
    bool has_fixed_addresses; /* not position-independent, so an immediate may be an address */

    const uint8_t *code;
    size_t size;
    uint64_t address;
    uint32_t known; /* a bit for each register whose value is in `values` */
    uint64_t values[DECODER_REGISTERS];
} Decoder;

struct architecture {
    const char *name;
    unsigned machine;
    cs_arch capstone_architecture;
    cs_mode capstone_mode;
    void (*interpret)(struct decoder *decoder, struct effect *effect);
    size_t (*undecoded_size)(const uint8_t *code, size_t size);
};
extern const struct architecture x86_64_architecture, aarch64_architecture;

/* Fails for an architecture other than those two. */
struct decoder *decoder_new(const struct elf_file *file, GError **error);
void decoder_free(struct decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

void decoder_start(struct decoder *decoder, const uint8_t *code, size_t size, uint64_t address);

/* False at the end. What capstone cannot decode is stepped over. */
bool decoder_next(struct decoder *decoder, struct effect *effect);

/* The instruction at `address` as a new string: its bytes if capstone does not know it, and NULL
 * if the file has none there. */
char *disassemble(const struct elf_file *file, uint64_t address);

/* Where the instruction that holds `address` starts, found by decoding from an earlier start. */
uint64_t instruction_around(const struct elf_file *file, uint64_t from, uint64_t address);

/* For the architectures. A register's index is negative if it is not a general one. */
bool decoder_at_jump(const struct decoder *decoder);
bool decoder_value(const struct decoder *decoder, int index, uint64_t *value);
void decoder_set_value(struct decoder *decoder, int index, uint64_t value);
void decoder_forget_written(struct decoder *decoder, int (*index_of)(unsigned reg));

/* Where an ELF file's code, functions and imports lie, even once it is stripped. */

/* Sorted uint64_t addresses, some perhaps twice. */
GArray *function_starts_of(const struct binary *binary);

struct code_piece {
    uint64_t start, size;
    const uint8_t *bytes;
    bool is_stubs; /* a PLT */
};

/* All its code as struct code_piece, cut at every known start of a function; stubs come first. */
GArray *code_pieces_of(const struct binary *binary);

/* A word that the loader fills with the address of a symbol. */
struct symbol_slot {
    uint64_t address;
    const char *symbol;
    bool is_data; /* in one of the program's own tables, not the GOT */
};

GArray *symbol_slots_of(const struct elf_file *file);
