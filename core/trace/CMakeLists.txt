add_subdirectory(events)
add_subdirectory(state)
add_subdirectory(file)
