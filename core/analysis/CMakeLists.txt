add_subdirectory(findings)
