# The assembler embeds the page's script and style, and CMake cannot see that by itself.
file(GLOB page_assets CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/assets/*)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/assets.S PROPERTIES
                            OBJECT_DEPENDS "${page_assets}"
                            COMPILE_OPTIONS -Wa,-I${CMAKE_CURRENT_LIST_DIR}/assets)
