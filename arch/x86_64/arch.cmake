find_path(ZYDIS_INCLUDE_DIR Zydis/Zydis.h REQUIRED)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
set(ARCH_LIBRARIES ${ZYDIS_LIBRARY})
set(ARCH_DECODER_SYMBOLS Zydis*)

# A system call keeps the vector registers, so its hook must too.
set(ARCH_INJECTED_OPTIONS $<$<COMPILE_LANGUAGE:C>:-mgeneral-regs-only>)
