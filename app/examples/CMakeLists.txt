set(folder ${PROJECT_BINARY_DIR}/libexec/loaderscope/examples)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${folder})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
# In every preset, since their stacks are shown: each call keeps its frame and its line.
add_compile_options(-O0 -g1 $<$<CXX_COMPILER_ID:Clang>:-gdwarf-aranges>)

add_library(example_support STATIC support/batch.cpp support/loader.cpp support/ofrecord.cpp)
target_include_directories(example_support PUBLIC .)
target_include_directories(example_support SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(example_support PUBLIC loaderscope::annotate loaderscope::annotations Threads::Threads)
target_precompile_headers(example_support PRIVATE
  <algorithm> <condition_variable> <filesystem> <fstream> <functional> <map> <memory> <mutex> <span> <string> <thread>
  <vector>)

add_custom_target(loaderscope_examples)
foreach(name copied-dataset leaked-handle batch-layouts missing-part shared-tensor)
  string(REPLACE - _ stem ${name})
  foreach(program ${name} ${name}-fixed)
    add_executable(${program} ${stem}.cpp)
    target_link_libraries(${program} PRIVATE example_support)
    target_precompile_headers(${program} REUSE_FROM example_support)
    add_dependencies(loaderscope_examples ${program})
    set_target_properties(${program} PROPERTIES INSTALL_RPATH $ORIGIN/../../../lib)
    install(TARGETS ${program} RUNTIME DESTINATION libexec/loaderscope/examples)
  endforeach()
  target_compile_definitions(${name}-fixed PRIVATE FIXED=1)
endforeach()

# Traces quote the sources, so they are installed beside the programs.
file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.h)
foreach(source ${sources})
  add_custom_command(OUTPUT ${folder}/sources/${source} DEPENDS ${source}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${folder}/sources/${source})
  target_sources(loaderscope_examples PRIVATE ${folder}/sources/${source})
endforeach()
install(DIRECTORY ${folder}/sources DESTINATION libexec/loaderscope/examples)
