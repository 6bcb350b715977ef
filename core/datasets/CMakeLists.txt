find_package(Iconv REQUIRED)
find_package(JPEG REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(LOADERSCOPE_FORMAT_LIBRARIES REQUIRED IMPORTED_TARGET
  libarchive libcrypto libgif libtiff-4 libwebp libxxhash libzip libzstd sndfile spng yaml-cpp)

loaderscope_add_library(datasets PUBLIC loaderscope::events
  PRIVATE loaderscope::rows simdjson::simdjson Iconv::Iconv JPEG::JPEG ZLIB::ZLIB
          PkgConfig::LOADERSCOPE_FORMAT_LIBRARIES)
add_subdirectory(formats/tables/protocol)
add_subdirectory(formats/tables/programs)
add_subdirectory(survey)

# stb_image would read uninitialised memory for a pixel that points past the end of its palette.
set_source_files_properties(images/stb_bmp.cpp PROPERTIES
  COMPILE_OPTIONS -ftrivial-auto-var-init=zero SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
# Unoptimised, these would be far slower than the libraries that they work beside.
set_source_files_properties(images/jpeg_scan.cpp formats/tables/json_extents.cpp PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
