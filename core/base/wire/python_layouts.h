/* Where CPython keeps a thread's calls, for the code that reads them from inside the process and from outside. */
#ifndef LOADERSCOPE_WIRE_PYTHON_LAYOUTS_H
#define LOADERSCOPE_WIRE_PYTHON_LAYOUTS_H

#include <stdint.h>

enum {
    LS_PYTHON_FIRST_MINOR = 9,
    LS_PYTHON_VERSIONS = 6,
    LS_PYTHON_TYPE_OFFSET = 8,
    LS_PYTHON_LENGTH_OFFSET = 16,
    LS_PYTHON_STRING_STATE_OFFSET = 32,
    LS_PYTHON_BYTES_OFFSET = 32
};

/* Offsets in bytes, from each version's headers. */
static const struct ls_python_layout {
    int16_t thread_frame;
    int16_t c_frame_frame; /* -1 where the thread points straight at its frame. */
    int16_t frame_code;
    int16_t frame_caller;
    int16_t frame_instruction;
    int16_t instruction_bytes; /* Where the frame counts instructions; 0 where it points into the code object. */
    int16_t code_bytes;        /* Without the instructions that follow it from 3.11. */
    int16_t code_file;
    int16_t code_name;
    int16_t code_first_line;
    int16_t code_lines;
    int16_t ascii_text;
    int16_t wide_text;
} ls_python_layouts[LS_PYTHON_VERSIONS] = {
    {24, -1, 32, 24, 104, 1, 176, 104, 112, 40, 120, 48, 72}, /* 3.9 */
    {24, -1, 32, 24, 96, 2, 176, 104, 112, 40, 120, 48, 72},  /* 3.10 */
    {56, 8, 32, 48, 56, 0, 184, 112, 128, 72, 136, 48, 72},   /* 3.11 */
    {56, 0, 0, 8, 56, 0, 192, 112, 128, 68, 136, 40, 56},     /* 3.12 */
    {72, -1, 0, 8, 56, 0, 200, 112, 128, 68, 136, 40, 56},    /* 3.13 */
    {72, -1, 0, 8, 56, 0, 208, 112, 128, 68, 136, 40, 56},    /* 3.14 */
};

#endif
