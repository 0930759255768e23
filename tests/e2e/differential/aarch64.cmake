# The programs of test_differential.py.
set(READSCOPE_SEEDS 4 CACHE STRING "How many programs of random instructions to make")
find_program(READSCOPE_PYTHON3 python3 REQUIRED)
set(here ${CMAKE_CURRENT_LIST_DIR})
math(EXPR last "${READSCOPE_SEEDS} - 1")
foreach(seed RANGE ${last})
    set(sequences ${CMAKE_CURRENT_BINARY_DIR}/sequences_${seed}.s)
    add_custom_command(OUTPUT ${sequences} DEPENDS ${here}/aarch64.py ${here}/arena.py
        COMMAND ${READSCOPE_PYTHON3} -B -m differential.aarch64 ${seed} ${READSCOPE_TEST_PAGE_SIZE}
                ${sequences}
        WORKING_DIRECTORY ${here}/..)
    add_executable(differential_${seed} ${here}/harness.c ${here}/registers_aarch64.S ${sequences})
    target_link_options(differential_${seed} PRIVATE -no-pie)
    set_target_properties(differential_${seed} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
