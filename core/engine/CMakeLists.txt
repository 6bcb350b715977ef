add_subdirectory(device)
add_subdirectory(memory)
add_subdirectory(data)
add_subdirectory(loader)
