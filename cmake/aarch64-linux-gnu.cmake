# A toolchain file for Debian's cross compiler. READSCOPE_SYSROOT names a folder of AArch64
# libraries, such as scripts/make-sysroot unpacks; without it, the multiarch packages serve.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES READSCOPE_SYSROOT)

set(ENV{PKG_CONFIG_LIBDIR}
    ${READSCOPE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${READSCOPE_SYSROOT}/usr/share/pkgconfig)
find_program(READSCOPE_QEMU NAMES qemu-aarch64 qemu-aarch64-static NO_CMAKE_FIND_ROOT_PATH)
if(READSCOPE_QEMU)
    set(CMAKE_CROSSCOMPILING_EMULATOR ${READSCOPE_QEMU} -L ${READSCOPE_SYSROOT}/)
endif()

if(READSCOPE_SYSROOT)
    set(ENV{PKG_CONFIG_SYSROOT_DIR} ${READSCOPE_SYSROOT})
    set(CMAKE_SYSROOT ${READSCOPE_SYSROOT})
    set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
    set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
    set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
endif()
