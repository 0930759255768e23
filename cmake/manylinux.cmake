# A toolchain file for glibc 2.28. READSCOPE_MANYLINUX is the folder that scripts/make-manylinux prints.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES READSCOPE_MANYLINUX)
set(CMAKE_C_COMPILER ${READSCOPE_MANYLINUX}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${READSCOPE_MANYLINUX}/bin/x86_64-conda-linux-gnu-g++)

set(CMAKE_C_FLAGS_INIT "-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68")

set(headers ${READSCOPE_MANYLINUX}/include ${READSCOPE_MANYLINUX}/debian/include)
set(libraries ${READSCOPE_MANYLINUX}/debian/lib/x86_64-linux-gnu ${READSCOPE_MANYLINUX}/lib)
set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES ${headers})
set(CMAKE_INCLUDE_PATH ${headers})
set(CMAKE_LIBRARY_PATH ${libraries})
list(JOIN libraries ":" READSCOPE_LIBRARY_PATH)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,--as-needed,-rpath-link,${READSCOPE_LIBRARY_PATH})

string(REPLACE ":" "/pkgconfig:" modules ${READSCOPE_LIBRARY_PATH})
set(ENV{PKG_CONFIG_LIBDIR} ${modules}/pkgconfig)
set(ENV{PKG_CONFIG_PATH} "")
