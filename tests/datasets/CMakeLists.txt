find_package(ZLIB REQUIRED)
pkg_check_modules(LOADERSCOPE_ENCODERS REQUIRED IMPORTED_TARGET libarchive libwebp libzstd spng)

loaderscope_add_tests(formats_tests
  SOURCES
    check_notes_test.cpp
    checker_test.cpp compressed_test.cpp damage_test.cpp dataset_commands_test.cpp demo_dataset_test.cpp fixtures.cpp
    finding_test.cpp fixed_rows_test.cpp image_folder_test.cpp image_test.cpp jpeg_window_test.cpp npy_test.cpp
    layouts_test.cpp opening_notes_test.cpp opening_test.cpp token_files_test.cpp
    pickle_test.cpp recordio_test.cpp records_test.cpp sorted_listing_test.cpp webdataset_test.cpp
  LINKS loaderscope::datasets ZLIB::ZLIB PkgConfig::LOADERSCOPE_ENCODERS
  NEEDS loaderscope)
