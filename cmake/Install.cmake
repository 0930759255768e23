# Nothing installed holds the prefix, so the tree can be moved. docs/install.md lists it.
include(CMakePackageConfigHelpers)

set(READSCOPE_PYTHON_DIR lib/python3/dist-packages CACHE STRING
    "Where the Python package goes, under the prefix")
set(generated ${PROJECT_BINARY_DIR}/packaging/generated)
set(configured ${PROJECT_BINARY_DIR}/packaging)

install(TARGETS readscope)
if(READSCOPE_CAN_RECORD)
    # Not in a folder of its own, so that the loader finds it for LD_PRELOAD=libreadscope.so.
    install(TARGETS readscope_shim DESTINATION ${CMAKE_INSTALL_LIBDIR})
    if(NOT SKBUILD)
        install(SCRIPT packaging/update-loader-cache.cmake)
    endif()
endif()
install(FILES preload/readscope.h TYPE INCLUDE)
if(NOT SKBUILD) # a wheel has its own place for it
    install(DIRECTORY python/readscope DESTINATION ${READSCOPE_PYTHON_DIR}
            PATTERN __pycache__ EXCLUDE)
endif()

foreach(kind BINDIR INCLUDEDIR LIBDIR)
    file(RELATIVE_PATH RELATIVE_${kind} ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_${kind}})
endforeach()
file(RELATIVE_PATH PREFIX_FROM_PKGCONFIG ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" PREFIX_FROM_PKGCONFIG ${PREFIX_FROM_PKGCONFIG})
configure_file(packaging/readscope.pc.in ${configured}/readscope.pc @ONLY)
install(FILES ${configured}/readscope.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/readscope)
configure_package_config_file(
    packaging/readscope-config.cmake.in ${configured}/readscope-config.cmake
    INSTALL_DESTINATION ${package_folder}
    PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR
              READSCOPE_PYTHON_DIR)
write_basic_package_version_file(${configured}/readscope-config-version.cmake
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${configured}/readscope-config.cmake ${configured}/readscope-config-version.cmake
        DESTINATION ${package_folder})

install(DIRECTORY ${generated}/man1 TYPE MAN)
install(FILES ${generated}/readscope.bash RENAME readscope
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${generated}/_readscope DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

# The same layout as here, so that the links between pages hold.
install(FILES LICENSE TYPE DOC)
install(FILES README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

# For scripts/wheel. It comes last, so that it sees every program.
if(READSCOPE_CARRY_LIBRARIES)
    install(CODE "execute_process(
        COMMAND \"${Python_EXECUTABLE}\" \"${PROJECT_SOURCE_DIR}/packaging/wheel/carry.py\"
                \"\${CMAKE_INSTALL_PREFIX}\" ${READSCOPE_MANYLINUX} COMMAND_ERROR_IS_FATAL ANY)")
endif()
