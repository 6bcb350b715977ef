# The toolchain of `scripts/package portable`: conda-forge's compiler, sysroot and libraries in LOADERSCOPE_FORGE.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES LOADERSCOPE_FORGE)
set(triplet x86_64-conda-linux-gnu)
set(CMAKE_C_COMPILER ${LOADERSCOPE_FORGE}/bin/${triplet}-gcc)
set(CMAKE_CXX_COMPILER ${LOADERSCOPE_FORGE}/bin/${triplet}-g++)
set(CMAKE_PREFIX_PATH ${LOADERSCOPE_FORGE})
set(CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES ${LOADERSCOPE_FORGE}/include)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${LOADERSCOPE_FORGE}/include)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L${LOADERSCOPE_FORGE}/lib -Wl,-rpath-link,${LOADERSCOPE_FORGE}/lib -Wl,--as-needed")
set(PKG_CONFIG_EXECUTABLE ${LOADERSCOPE_FORGE}/bin/pkg-config CACHE FILEPATH "")
# Only the presence of a library is asked about, not that of all which it could be linked with statically.
set(PKG_CONFIG_ARGN --maximum-traverse-depth=1 CACHE STRING "")
set(ENV{PKG_CONFIG_LIBDIR} ${LOADERSCOPE_FORGE}/lib/pkgconfig)
