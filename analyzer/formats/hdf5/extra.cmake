pkg_check_modules(LZF REQUIRED IMPORTED_TARGET liblzf)
target_link_libraries(readscope_analyzer PUBLIC PkgConfig::LZF)

# Only this program links libhdf5, so readscope itself starts fast and runs without it.
list(FILTER analyzer_sources EXCLUDE REGEX "/hdf5/reader/[^/]*$")
if(NOT READSCOPE_CAN_RECORD)
    return() # it is only ever run to be recorded
endif()

# Where both are installed, plain "hdf5" may be the MPI build.
pkg_search_module(HDF5 IMPORTED_TARGET hdf5-serial hdf5)
if(HDF5_FOUND)
    pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0)
    readscope_sources(reader_sources ${CMAKE_CURRENT_LIST_DIR}/reader)
    add_executable(readscope-hdf5-reader ${reader_sources} base/regular_file.c)
    target_compile_definitions(readscope-hdf5-reader PRIVATE H5_USE_110_API)
    target_link_libraries(readscope-hdf5-reader PRIVATE PkgConfig::GLIB PkgConfig::HDF5 PkgConfig::LZF)
    add_dependencies(readscope readscope-hdf5-reader)
else()
    message(WARNING "libhdf5 was not found, so `readscope hdf5 audit` will not run")
endif()
