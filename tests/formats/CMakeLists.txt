find_package(ZLIB REQUIRED)
pkg_check_modules(LOADERSCOPE_ENCODERS REQUIRED IMPORTED_TARGET libwebp spng)

loaderscope_add_tests(formats_tests
  SOURCES
    check_notes_test.cpp
    checker_test.cpp compressed_test.cpp damage_test.cpp dataset_commands_test.cpp demo_dataset_test.cpp fixtures.cpp
    image_folder_test.cpp image_test.cpp npy_test.cpp opening_test.cpp records_test.cpp
  LINKS loaderscope::formats ZLIB::ZLIB PkgConfig::LOADERSCOPE_ENCODERS
  NEEDS loaderscope)
