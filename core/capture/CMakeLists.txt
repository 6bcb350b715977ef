set(annotation_sources annotations.c batch_values.c checked_memory.c fields.c gate.c loader_annotations.c log.c
  log_detail.c log_file.c loop_annotations.c modules.c object_annotations.c
  python_frames.c stack.c stack_slots.c unwind.c)

# These run inside users' programs, so they need only libc. Each is shared, so that all of a program's libraries see one
# log. The preload library holds the annotations too, and takes their place in a recorded program.
function(loaderscope_add_capture_library name)
  add_library(loaderscope_${name} SHARED ${annotation_sources} ${ARGN})
  add_library(loaderscope::${name} ALIAS loaderscope_${name})
  set_target_properties(loaderscope_${name} PROPERTIES
    OUTPUT_NAME loaderscope-${name} C_STANDARD 11 C_VISIBILITY_PRESET hidden UNITY_BUILD OFF)
  target_compile_definitions(loaderscope_${name} PRIVATE _GNU_SOURCE)
  target_link_options(loaderscope_${name} PRIVATE -static-libgcc -Wl,-z,now -Wl,--exclude-libs,ALL)
  target_link_libraries(loaderscope_${name} PUBLIC loaderscope::wire PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

# For programs that are recorded without the preload library, as the examples are. Nothing in them names it.
loaderscope_add_capture_library(annotations)
target_link_options(loaderscope_annotations INTERFACE LINKER:--no-as-needed)

loaderscope_add_capture_library(preload
  preload/aliases.c preload/files.c preload/heap.c preload/hook_calls.c preload/hook_gate.c preload/hook_values.c
  preload/hook_mapped_files.c
  preload/hook_builtins.c preload/mappings.c preload/next.c preload/operators.c preload/processes.c
  preload/scratch_blocks.c preload/shadow.c preload/signals.c preload/sites.c preload/start.c preload/tensor_maker.c
  preload/gpu/cuda_copies.c preload/gpu/cuda_memory.c preload/gpu/cuda_runtime.c preload/gpu/devices.c
  preload/gpu/local_symbols.c preload/gpu/survivors.c preload/gpu/torch_allocator.c preload/gpu/torch_autograd.c
  preload/gpu/torch_pinned.c preload/gpu/torch_tracker.c)
# It stands where a sanitizer's runtime would. Other models of thread-local storage allocate on first use, and without
# -fno-builtin the compiler may turn its calls back into the functions that it defines.
target_compile_options(loaderscope_preload PRIVATE -O2 -flto -fno-sanitize=all -ftls-model=initial-exec -fno-builtin-malloc
  -fno-builtin-calloc -fno-builtin-realloc -fno-builtin-free -fno-plt)
target_link_options(loaderscope_preload PRIVATE -O2 -flto -fno-sanitize=all)

# The Python hook goes where the recorder points PYTHONPATH.
file(GLOB_RECURSE hook_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} python/*.py)
foreach(source IN LISTS hook_sources)
  set(copy ${PROJECT_BINARY_DIR}/libexec/loaderscope/${source})
  add_custom_command(OUTPUT ${copy} DEPENDS ${source} COMMENT "Copying ${source}"
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${copy})
  list(APPEND hook_copies ${copy})
endforeach()
set(copy ${PROJECT_BINARY_DIR}/libexec/loaderscope/python/loaderscope/__init__.py)
add_custom_command(OUTPUT ${copy} DEPENDS ${PROJECT_SOURCE_DIR}/python/loaderscope/__init__.py
  COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/python/loaderscope/__init__.py ${copy})
list(APPEND hook_copies ${copy})
add_custom_target(loaderscope_python_hook DEPENDS ${hook_copies})
add_dependencies(loaderscope_preload loaderscope_python_hook)
