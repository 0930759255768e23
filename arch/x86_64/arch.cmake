find_path(ZYDIS_INCLUDE_DIR Zydis/Zydis.h REQUIRED)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
set(ARCH_LIBRARIES ${ZYDIS_LIBRARY})

# Only libunwind's header is needed to build: the library is loaded when it is wanted.
find_path(LIBUNWIND_INCLUDE_DIR libunwind-x86_64.h REQUIRED)

# A system call keeps the vector registers, so its hook must too.
set(ARCH_INJECTED_OPTIONS $<$<COMPILE_LANGUAGE:C>:-mgeneral-regs-only>)
