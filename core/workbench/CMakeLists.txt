loaderscope_add_library(workbench
  SOURCES contents.cpp dataset_check.cpp job_pool.cpp live_run.cpp navigator.cpp navigator_playing.cpp picture.cpp session.cpp
          session_frame.cpp session_memory.cpp session_opening.cpp timeline_window.cpp what_if_runner.cpp workbench.cpp
          session_source.cpp source_shelf.cpp
          dataset_explorer.cpp sample_contents.cpp sample_lookup.cpp sample_saving.cpp tensor_slice.cpp
          batch_preview.cpp batch_values.cpp captured_batches.cpp followed_trace.cpp navigator_following.cpp
          program_control.cpp program_launch.cpp program_output.cpp session_program.cpp
  PUBLIC loaderscope::analysis loaderscope::device loaderscope::formats loaderscope::loader loaderscope::record loaderscope::report
         loaderscope::snapshot loaderscope::survey)
# Only the window and tests need it.
set_target_properties(loaderscope_workbench PROPERTIES EXCLUDE_FROM_ALL ON)
