/*
 * The processor's numbers in ELF files and their unwind tables:
 *
 *   NATIVE_ELF_MACHINE
 *   RELOCATION_JUMP_SLOT, RELOCATION_GLOBAL_DATA    the relocations that bind an import
 *   DWARF_STACK_POINTER, DWARF_FRAME_POINTER, DWARF_RETURN_ADDRESS
 *   LIBUNWIND_TARGET    as in the names of its library and functions
 *   DECODER_LIBRARY     how the name starts of the library that decodes instructions in the shim
 */
#pragma once

#include "arch/libc.h"

#include <elf.h>

#include "native/binaries.h"
