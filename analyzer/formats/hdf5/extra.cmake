pkg_check_modules(LZF REQUIRED IMPORTED_TARGET liblzf)
target_link_libraries(readscope_analyzer PUBLIC PkgConfig::LZF)

# Only helper programs load libhdf5, so readscope itself starts fast and runs without it.
list(FILTER analyzer_sources EXCLUDE REGEX "/hdf5/(library|reader|repack/helper)/[^/]*$")

# Where both are installed, plain "hdf5" may be the MPI build.
pkg_search_module(HDF5 hdf5-serial hdf5)
if(NOT HDF5_FOUND)
    message(WARNING "libhdf5 was not found, so the `readscope hdf5` commands that use it will not run")
    return()
endif()
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0)

set(symbols ${CMAKE_CURRENT_LIST_DIR}/library/symbols.inc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${symbols})
file(STRINGS ${symbols} names REGEX "^[A-Z]+\\(")
list(TRANSFORM names REPLACE "^[A-Z]+\\(([A-Za-z0-9_]+).*" "#define \\1 (*libhdf5.\\1)\n")
list(JOIN names "" names)
file(CONFIGURE OUTPUT generated/libhdf5_names.inc CONTENT "${names}")

# The default is the library beside the headers, by the name that outlasts its updates.
list(GET HDF5_LINK_LIBRARIES 0 library)
file(REAL_PATH ${library} library)
string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" library ${library})
if(CMAKE_SYSROOT)
    file(REAL_PATH ${CMAKE_SYSROOT} sysroot)
    string(REPLACE "${sysroot}/" / library ${library})
endif()
set(READSCOPE_LIBHDF5 ${library} CACHE FILEPATH "The libhdf5 that is used without --libhdf5")

add_library(readscope_libhdf5 STATIC ${CMAKE_CURRENT_LIST_DIR}/library/library.c
                                     ${CMAKE_CURRENT_LIST_DIR}/library/opens.c)
target_compile_definitions(readscope_libhdf5 PRIVATE LIBHDF5_OF_BUILD="${READSCOPE_LIBHDF5}")
target_include_directories(readscope_libhdf5 SYSTEM PUBLIC ${HDF5_INCLUDE_DIRS}
                           ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(readscope_libhdf5 PUBLIC PkgConfig::GLIB PkgConfig::LZF ${CMAKE_DL_LIBS})

function(readscope_hdf5_helper name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE readscope_libhdf5)
    add_dependencies(readscope ${name})
    install(TARGETS ${name} DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/readscope)
endfunction()

readscope_sources(repacker_sources ${CMAKE_CURRENT_LIST_DIR}/repack/helper)
readscope_hdf5_helper(readscope-hdf5-repacker ${repacker_sources})
target_link_libraries(readscope-hdf5-repacker PRIVATE readscope_analyzer)

if(READSCOPE_CAN_RECORD) # it is only ever run to be recorded
    readscope_sources(reader_sources ${CMAKE_CURRENT_LIST_DIR}/reader)
    readscope_hdf5_helper(readscope-hdf5-reader ${reader_sources} base/regular_file.c
                          simulate/lru.c)
    # libhdf5 must find the reader's own open().
    set_target_properties(readscope-hdf5-reader PROPERTIES ENABLE_EXPORTS ON)
endif()
