# The assembler embeds the script, and CMake cannot see that by itself.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/old_format_script.S PROPERTIES
                            OBJECT_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/old_format.py
                            COMPILE_OPTIONS -Wa,-I${CMAKE_CURRENT_LIST_DIR})
