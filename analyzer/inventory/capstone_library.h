/* Capstone, loaded on first use: relocating its tables would add over a millisecond to every
 * command, `record` included. */
#pragma once

#include <capstone.h>
#include <glib.h>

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
