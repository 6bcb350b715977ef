/* Finds symbols that a loaded library does not export, in the symbol table of its file. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_GPU_LOCAL_SYMBOLS_H
#define LOADERSCOPE_CAPTURE_PRELOAD_GPU_LOCAL_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct local_symbol {
    const char* name;
    uintptr_t address; /* 0 if it was not found. */
    size_t bytes;
};

static inline bool holds_address(const struct local_symbol* symbol, uintptr_t address) {
    return address - symbol->address < symbol->bytes;
}

/* In the library that holds `address`. It finds none if the file is stripped. */
void find_local_symbols(uintptr_t address, struct local_symbol* symbols, size_t count);

#endif
