# Sets VARIABLE to the C and assembly sources in the given folders and below them.
function(readscope_sources variable)
    set(patterns)
    foreach(folder ${ARGN})
        list(APPEND patterns ${folder}/*.c ${folder}/*.S)
    endforeach()
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${patterns})
    set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Flags for code that runs inside the traced process; docs/architecture.md has the rules.
function(readscope_injected target)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON
                                               C_VISIBILITY_PRESET hidden)
    target_compile_options(${target} PRIVATE -fno-stack-protector -U_FORTIFY_SOURCE
                           -ftls-model=initial-exec -fasynchronous-unwind-tables ${ARCH_INJECTED_OPTIONS})
endfunction()

# Builds each C or C++ file in FOLDER, and in its subfolder for this processor, as a program of its
# own, in FOLDER's place under the build folder. A comment line "/* Build with: FLAGS */" in the
# file adds compiler and linker flags.
function(readscope_programs prefix folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.cpp
         ${folder}/${CMAKE_SYSTEM_PROCESSOR}/*.c)
    file(RELATIVE_PATH place ${PROJECT_SOURCE_DIR} ${folder})
    foreach(source ${sources})
        get_filename_component(name ${source} NAME_WE)
        file(STRINGS ${source} line REGEX "^/\\* Build with: " LIMIT_COUNT 1)
        string(REGEX REPLACE "^/\\* Build with: (.*) \\*/$" "\\1" flags "${line}")
        separate_arguments(flags)
        set(compile_flags ${flags})
        list(FILTER compile_flags EXCLUDE REGEX "^-(l|Wl,|static|rdynamic|no-pie|shared)")

        add_executable(${prefix}_${name} ${source})
        target_include_directories(${prefix}_${name} PRIVATE ${folder})
        target_compile_options(${prefix}_${name} PRIVATE -O2 -g ${compile_flags})
        target_link_libraries(${prefix}_${name} PRIVATE -pthread ${flags})
        set_target_properties(${prefix}_${name} PROPERTIES OUTPUT_NAME ${name}
                              RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${place})
    endforeach()
endfunction()
