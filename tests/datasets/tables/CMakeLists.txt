loaderscope_add_tests(formats_tests
  SOURCES
    caffe_messages_test.cpp csv_test.cpp json_array_test.cpp jsonl_test.cpp
    manifest_test.cpp reader_protocol_test.cpp text_files_test.cpp
  LINKS loaderscope::rows)
