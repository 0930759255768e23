# A system call keeps the vector registers, so its hook must too. The rescue code is copied, so it
# cannot call libgcc for its atomics.
set(ARCH_INJECTED_OPTIONS $<$<COMPILE_LANGUAGE:C>:-mgeneral-regs-only>
                          $<$<COMPILE_LANGUAGE:C>:-mno-outline-atomics>)

# Tables and traces mean the same on every processor.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-fsigned-char>)
