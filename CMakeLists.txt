cmake_minimum_required(VERSION 3.19)
project(readscope VERSION 1.0.0 LANGUAGES C ASM
        DESCRIPTION "Shows which bytes of which files a program reads, in which phase, and why")

option(READSCOPE_TESTS "Build the tests and benchmarks" OFF)
option(READSCOPE_WERROR "Treat compiler warnings as errors" OFF)
option(READSCOPE_SANITIZE "Build the analyzer and its tests with ASan and UBSan" OFF)
option(READSCOPE_FUZZ "Build the fuzz targets with libFuzzer; needs clang" OFF)
option(READSCOPE_CARRY_LIBRARIES "Install the libraries that are needed too; for scripts/wheel" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # for libraries from environment modules or conda
if(READSCOPE_CARRY_LIBRARIES)
    # From lib/, bin/ and libexec/readscope/. An RPATH, unlike a RUNPATH, precedes LD_LIBRARY_PATH.
    set(CMAKE_INSTALL_RPATH $ORIGIN/readscope $ORIGIN/../lib/readscope $ORIGIN/../../lib/readscope)
    add_link_options(LINKER:--disable-new-dtags)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Recording needs the processor's own folder in arch/; the analyzer runs anywhere.
set(READSCOPE_ARCH ${PROJECT_SOURCE_DIR}/arch/${CMAKE_SYSTEM_PROCESSOR})
set(READSCOPE_CAN_RECORD 1)
if(NOT EXISTS ${READSCOPE_ARCH}/arch.cmake)
    set(READSCOPE_ARCH ${PROJECT_SOURCE_DIR}/arch/generic)
    set(READSCOPE_CAN_RECORD 0)
endif()

include(GNUInstallDirs)
include(cmake/Sources.cmake)
find_package(PkgConfig REQUIRED)

include_directories(${PROJECT_SOURCE_DIR} ${READSCOPE_ARCH})
add_compile_definitions(_GNU_SOURCE READSCOPE_CAN_RECORD=${READSCOPE_CAN_RECORD})
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wvla
                    $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>
                    $<$<BOOL:${READSCOPE_WERROR}>:-Werror>)

# A fused multiplication and addition would change a figure's last digit.
add_compile_options(-ffp-contract=off)

include(${READSCOPE_ARCH}/arch.cmake OPTIONAL)
add_subdirectory(common)
if(READSCOPE_CAN_RECORD)
    add_subdirectory(tracer)
    add_subdirectory(preload)
endif()
add_subdirectory(analyzer)
add_subdirectory(packaging)
include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(READSCOPE_TESTS)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(scripts/benchmarks)
endif()
