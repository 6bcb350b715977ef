find_package(JPEG REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(LOADERSCOPE_FORMAT_LIBRARIES REQUIRED IMPORTED_TARGET libarchive libcrypto libwebp libxxhash spng)

loaderscope_add_library(formats
  SOURCES
    check_tally.cpp checker.cpp demo_dataset.cpp field_summary.cpp foreign_files.cpp image.cpp landscape.cpp open_dataset.cpp
    registry.cpp sha256.cpp shard.cpp shard_names.cpp sharded_dataset.cpp shard_check.cpp shared_check.cpp npz_writer.cpp tfrecord_writer.cpp
    codecs/bmp.cpp codecs/jpeg.cpp codecs/jpeg_scan.cpp codecs/png.cpp codecs/stb_bmp.cpp codecs/webp.cpp
    io/archive_reader.cpp io/entry_sorter.cpp io/index_cache.cpp io/inflated_file.cpp io/inflater.cpp io/listing.cpp io/name_list.cpp
    io/read_caches.cpp io/sorted_listing.cpp io/stored_file.cpp
    opening/detection.cpp opening/folder_search.cpp opening/glob.cpp opening/splits.cpp
    pickle/pickle.cpp pickle/pickle_value.cpp
    readers/array_layout.cpp readers/array_shard.cpp readers/cifar.cpp readers/cifar_pickle.cpp readers/features.cpp
    readers/idx.cpp readers/image_folder.cpp readers/message_records.cpp readers/npy.cpp readers/npy_header.cpp
    readers/npz.cpp readers/ofrecord.cpp readers/python_literal.cpp readers/record_scanner.cpp readers/record_shard.cpp
    readers/recordio.cpp readers/tfrecord.cpp readers/tokens.cpp readers/webdataset.cpp
  PUBLIC loaderscope::events
  PRIVATE JPEG::JPEG ZLIB::ZLIB PkgConfig::LOADERSCOPE_FORMAT_LIBRARIES)
add_subdirectory(notes)
add_subdirectory(tables)

# stb_image would read uninitialised memory for a pixel that points past the end of its palette.
set_source_files_properties(codecs/stb_bmp.cpp PROPERTIES
  COMPILE_OPTIONS -ftrivial-auto-var-init=zero SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
# Unoptimised, it would be far slower than the library that it stands in for.
set_source_files_properties(codecs/jpeg_scan.cpp PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
