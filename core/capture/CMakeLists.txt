set(annotation_sources annotations.c batch_values.c checked_memory.c fields.c pause_control.c loader_annotations.c log.c
  log_detail.c log_file.c loop_annotations.c modules.c object_annotations.c
  code_lives.c known_walks.c library_imports.c python_frames.c stack.c stack_slots.c unwind.c)

set(page_reader_sources census/resident_pages.c census/scratch.c)

# The recorder reads other processes' pages with the code that a program reads its own with.
add_library(loaderscope_page_reader STATIC ${page_reader_sources})
set_target_properties(loaderscope_page_reader PROPERTIES C_STANDARD 11 UNITY_BUILD OFF POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(loaderscope_page_reader PRIVATE _GNU_SOURCE)
target_link_libraries(loaderscope_page_reader PUBLIC loaderscope::wire)

set(c_writers ${PROJECT_BINARY_DIR}/generated/events.h)
set(python_writers ${PROJECT_BINARY_DIR}/libexec/loaderscope/python/loaderscope/hook/events.py)
cmake_path(GET python_writers PARENT_PATH hook_folder)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated ${hook_folder})
add_custom_command(OUTPUT ${c_writers} ${python_writers} DEPENDS loaderscope_event_generator
  COMMAND loaderscope_event_generator ${c_writers} ${python_writers} COMMENT "Generating the events' C and Python writers")
add_custom_target(loaderscope_event_writers DEPENDS ${c_writers} ${python_writers})

# These run inside users' programs, so they need only libc. Each is shared, so that all of a program's libraries see one
# log. The preload library holds the annotations too, and takes their place in a recorded program.
function(loaderscope_add_capture_library name)
  add_library(loaderscope_${name} SHARED ${annotation_sources} ${ARGN})
  add_library(loaderscope::${name} ALIAS loaderscope_${name})
  set_target_properties(loaderscope_${name} PROPERTIES
    OUTPUT_NAME loaderscope-${name} C_STANDARD 11 C_VISIBILITY_PRESET hidden UNITY_BUILD OFF)
  target_compile_definitions(loaderscope_${name} PRIVATE _GNU_SOURCE)
  target_include_directories(loaderscope_${name} PRIVATE ${PROJECT_BINARY_DIR})
  add_dependencies(loaderscope_${name} loaderscope_event_writers)
  target_link_options(loaderscope_${name} PRIVATE -static-libgcc -Wl,-z,now,-z,nodelete -Wl,--exclude-libs,ALL)
  target_link_libraries(loaderscope_${name} PUBLIC loaderscope::wire PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

# For programs that are recorded without the preload library, as the examples are. Nothing in them names it.
loaderscope_add_capture_library(annotations)
target_link_options(loaderscope_annotations INTERFACE LINKER:--no-as-needed)

set(hook_sources
  preload/aliases.c preload/files.c preload/heap.c preload/hook_calls.c preload/hook_pausing.c preload/hook_values.c
  preload/fresh_values.c preload/hook_mapped_files.c preload/hook_encoding.c preload/python_api.c
  preload/hook_builtins.c preload/mappings.c preload/next.c preload/operators.c preload/processes.c
  preload/scratch_blocks.c preload/shadow.c preload/signals.c preload/sites.c preload/tensor_maker.c
  preload/environment.c preload/exec_calls.c preload/gaps.c preload/glibc_chunks.c preload/guards.c preload/io_calls.c
  preload/launches.c preload/old_glibc.c preload/probes.c preload/programs.c preload/signal_masks.c
  preload/thread_table.c preload/unseen_blocks.c preload/wait_calls.c
  preload/gpu/cuda_copies.c preload/gpu/cuda_memory.c preload/gpu/cuda_runtime.c preload/gpu/devices.c
  preload/gpu/local_symbols.c preload/gpu/torch_allocator.c preload/gpu/torch_autograd.c
  preload/gpu/hook_copies.c preload/gpu/torch_pinned.c preload/gpu/torch_tracker.c preload/unknown_python.c
  census/claims.c census/hook_census.c census/object_walk.c ${page_reader_sources})
loaderscope_add_capture_library(preload ${hook_sources} preload/start.c)
# Any other model of thread-local storage allocates on first use. A library that is loaded late cannot have this one.
target_compile_options(loaderscope_preload PRIVATE -ftls-model=initial-exec)
# For `with loaderscope.record(...)`.
loaderscope_add_capture_library(attach ${hook_sources} preload/late_start.c)

# They stand where a sanitizer's runtime would. Without -fno-builtin the compiler may turn their calls back into the
# functions that they define.
foreach(library loaderscope_preload loaderscope_attach)
  target_compile_options(${library} PRIVATE -O2 -flto -fno-sanitize=all -fno-builtin-malloc -fno-builtin-calloc
    -fno-builtin-realloc -fno-builtin-free -fno-plt)
  target_link_options(${library} PRIVATE -O2 -flto=auto -fno-sanitize=all)
endforeach()

# The preload library must load under an older glibc than it was built on. Calls that the link-time optimiser makes
# up, and libgcc's, must find preload/old_glibc.c's functions too.
set_source_files_properties(preload/old_glibc.c PROPERTIES COMPILE_OPTIONS -fno-lto)
include(CheckLinkerFlag)
check_linker_flag(C "LINKER:--fatal-warnings,-z,nopack-relative-relocs" LOADERSCOPE_CAN_UNPACK_RELOCATIONS)
if(LOADERSCOPE_CAN_UNPACK_RELOCATIONS)
  target_link_options(loaderscope_preload PRIVATE LINKER:-z,nopack-relative-relocs)
endif()

# glibc 2.34 moved these functions into libc, under a new version. Linking first against an empty library with the old
# one's name leaves them without a version, and has that library loaded wherever it still holds them.
function(loaderscope_link_as_before_glibc_2_34 library version)
  list(TRANSFORM ARGN REPLACE "(.+)" "void \\1(void) {}" OUTPUT_VARIABLE definitions)
  list(JOIN definitions "\n" definitions)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/old_glibc)
  file(CONFIGURE OUTPUT ${folder}/${library}.c CONTENT "${definitions}\n")
  set(target loaderscope_old_${library})
  add_library(${target} SHARED ${folder}/${library}.c)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${library} SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY ${folder})
  target_compile_options(${target} PRIVATE -fno-sanitize=all -fno-builtin)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  # As an ordinary dependency, it would be found at run time too.
  target_link_options(loaderscope_preload PRIVATE LINKER:--push-state,--no-as-needed,$<TARGET_FILE:${target}>,--pop-state)
  set_property(TARGET loaderscope_preload APPEND PROPERTY LINK_DEPENDS $<TARGET_FILE:${target}>)
  add_dependencies(loaderscope_preload ${target})
endfunction()
loaderscope_link_as_before_glibc_2_34(dl 2 dladdr dlerror dlsym dlvsym)
loaderscope_link_as_before_glibc_2_34(pthread 0 __pthread_key_create pthread_getspecific pthread_key_create
  pthread_mutex_trylock pthread_once pthread_setspecific)
add_dependencies(loaderscope_preload loaderscope_python)
