# `cpack` in the build folder makes a Debian package.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/build[^/]*/" "/\\.git/" "/__pycache__/")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The readscope authors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "readscope records a program's read calls and its loads from mapped files,
and reports them by phase, file, HDF5 object and call site. It predicts what
the same reads cost over HTTP or S3, and fails a CI job when they grow.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/packaging/debian/conventions.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3, hdf5-tools")

# dpkg-shlibdeps finds what is linked, which covers babeltrace2's plugins: they come with its
# library. These are loaded only when they are wanted.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
string(REGEX MATCH "^[0-9]+" capstone_major ${CAPSTONE_VERSION})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcapstone${capstone_major}, libcurl4, libtiff6, libarchive13")
if(READSCOPE_CAN_RECORD)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libunwind8, libmicrohttpd12")
endif()
if(READSCOPE_LIBHDF5)
    file(REAL_PATH ${READSCOPE_LIBHDF5} library)
    execute_process(COMMAND dpkg-query --search ${library} OUTPUT_VARIABLE owner ERROR_QUIET)
    if(owner MATCHES "^[^:]+")
        string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ${CMAKE_MATCH_0}")
    endif()
endif()

include(CPack)
