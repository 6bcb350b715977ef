#include "core/capture/python_frames.h"

#include "core/base/wire/python_layouts.h"
#include "core/capture/code_lives.h"
#include "core/capture/system.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Null in a process without Python. */
#define FROM_PYTHON __attribute__((weak, visibility("default")))
FROM_PYTHON const char* Py_GetVersion(void);
FROM_PYTHON int Py_IsInitialized(void);
FROM_PYTHON void* PyGILState_GetThisThreadState(void);
FROM_PYTHON int PyCode_Addr2Line(const void* code, int offset_bytes);
FROM_PYTHON void _PyEval_EvalFrameDefault(void);  // NOLINT(bugprone-reserved-identifier): Python's name
FROM_PYTHON extern char PyCode_Type[];
FROM_PYTHON extern char _PyRuntime[];  // NOLINT(bugprone-reserved-identifier): Python's name

enum { TYPE_BYTES_OFFSET = 32, TYPE_DESTRUCTOR_OFFSET = 48 };

static const struct ls_python_layout* layout;

static bool can_read_frames(void) {
    return Py_GetVersion && Py_IsInitialized && PyGILState_GetThisThreadState && PyCode_Addr2Line &&
           (uintptr_t)PyCode_Type != 0;
}

/* Null unless the build is known. */
static const struct ls_python_layout* find_layout(void) {
    char* rest = (char*)Py_GetVersion();
    if (sizeof(void*) != 8 || strncmp(rest, "3.", 2) != 0) return NULL;
    const size_t index = strtoul(rest + 2, &rest, 10) - LS_PYTHON_FIRST_MINOR;
    rest += strspn(rest, ".0123456789");
    /* Layouts still change in alphas and betas. */
    if (index >= COUNT_OF(ls_python_layouts) || *rest == 'a' || *rest == 'b') return NULL;
    /* Free threading and the tracing of references lengthen every object's header, which moves this size too. */
    return *(const ssize_t*)(PyCode_Type + TYPE_BYTES_OFFSET) == ls_python_layouts[index].code_bytes
               ? &ls_python_layouts[index]
               : NULL;
}

__attribute__((constructor)) static void choose_layout(void) {
    if (can_read_frames()) layout = find_layout();
}

const char* unknown_python_version(void) {
    return can_read_frames() && !find_layout() ? Py_GetVersion() : NULL;
}

static const char* pointer_at(const void* object, int offset) {
    return *(const char* const*)((const char*)object + offset);
}

bool is_python_interpreter(const void* function) {
    return (uintptr_t)function == (uintptr_t)_PyEval_EvalFrameDefault;
}

/* The thread's state is asked for each time, since Python frees a daemon thread's under it at exit. */
const void* innermost_python_frame(void) {
    const char* thread = layout && Py_IsInitialized() ? PyGILState_GetThisThreadState() : NULL;
    const char* frame = thread ? pointer_at(thread, layout->thread_frame) : NULL;
    return frame && layout->c_frame_frame >= 0 ? pointer_at(frame, layout->c_frame_frame) : frame;
}

const void* caller_of_python_frame(const void* frame) {
    return pointer_at(frame, layout->frame_caller);
}

const void* code_of_python_frame(const void* frame) {
    /* From 3.14 the pointer is tagged. Frames that only enter the interpreter have no code. */
    const void* code = (const void*)((uintptr_t)pointer_at(frame, layout->frame_code) & ~(uintptr_t)7);
    return code && pointer_at(code, LS_PYTHON_TYPE_OFFSET) == PyCode_Type ? code : NULL;
}

bool describe_python_thread(struct ls_log_thread* thread) {
    if (!layout || !Py_IsInitialized()) return false;
    thread->python_minor = LS_PYTHON_FIRST_MINOR + (uint32_t)(layout - ls_python_layouts);
    thread->python_state = (uintptr_t)PyGILState_GetThisThreadState();
    thread->python_code_type = (uintptr_t)PyCode_Type;
    thread->python_runtime = (uintptr_t)_PyRuntime;
    return thread->python_state != 0;
}

static uint64_t hash_calls_from(const char* frame, struct python_calls outer) {
    uint64_t hash = 0;
    for (size_t count = 0; frame && count < MAX_PYTHON_FRAMES; ++count) {
        if (frame == outer.frame) return mix_hash(hash, outer.hash);
        const uint64_t instruction = *(const uint32_t*)(frame + layout->frame_instruction);
        hash = mix_hash(hash, identity_of_code(pointer_at(frame, layout->frame_code)) + (instruction << 32));
        frame = caller_of_python_frame(frame);
    }
    return hash;
}

struct python_calls calls_of_python_caller(void) {
    const char* frame = innermost_python_frame();
    const char* caller = frame ? caller_of_python_frame(frame) : NULL;
    return (struct python_calls){caller, hash_calls_from(caller, (struct python_calls){0})};
}

uint64_t hash_python_calls(struct python_calls outer) {
    return hash_calls_from(innermost_python_frame(), outer);
}

size_t read_python_frames(const void* first, struct python_frame* frames, size_t room) {
    size_t count = 0;
    for (const char* frame = first; frame && count < room; frame = caller_of_python_frame(frame)) {
        const char* code = code_of_python_frame(frame);
        if (!code) continue;
        const long offset = layout->instruction_bytes > 0
                                ? *(const int*)(frame + layout->frame_instruction) * layout->instruction_bytes
                                : pointer_at(frame, layout->frame_instruction) - (code + layout->code_bytes);
        frames[count++] = (struct python_frame){code, (int)offset};
    }
    return count;
}

uint64_t hash_python_frame(struct python_frame frame) {
    return mix_hash(identity_of_code(frame.code), (uint64_t)frame.offset_bytes << 32);
}

static char* put_utf8(char* out, uint32_t character) {
    /* Python keeps a file name's undecodable bytes as these surrogates. */
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        *out++ = (char)character;
        return out;
    }
    int following = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    *out++ = (char)((0xff80 >> following) | (character >> (6 * following)));
    while (following-- > 0) *out++ = (char)(0x80 | ((character >> (6 * following)) & 0x3f));
    return out;
}

/* Python's own conversion allocates. */
static const char* text_of(const char* string, char* room, size_t bytes) {
    const unsigned state = string ? *(const unsigned char*)(string + LS_PYTHON_STRING_STATE_OFFSET) : 0;
    const unsigned width = (state >> 2) & 7;
    const bool is_compact = state & 0x20;
    const bool is_ascii = state & 0x40;
    if (!is_compact) return "";
    if (is_ascii) return string + layout->ascii_text;
    const char* wide = string + layout->wide_text;
    char* out = room;
    for (size_t index = 0; index < *(const size_t*)(string + LS_PYTHON_LENGTH_OFFSET) && out + 5 < room + bytes;
         ++index) {
        out = put_utf8(out, width == 1   ? ((const uint8_t*)wide)[index]
                            : width == 2 ? ((const uint16_t*)wide)[index]
                                         : ((const uint32_t*)wide)[index]);
    }
    *out = '\0';
    return room;
}

const char* file_of_python_code(const void* code, char* room, size_t bytes) {
    return text_of(pointer_at(code, layout->code_file), room, bytes);
}

const char* name_of_python_code(const void* code, char* room, size_t bytes) {
    return text_of(pointer_at(code, layout->code_name), room, bytes);
}

struct ls_frame describe_python_frame(struct python_frame frame) {
    static char file[PATH_MAX];
    static char function[256];
    watch_code_lives((code_destructor*)(PyCode_Type + TYPE_DESTRUCTOR_OFFSET));
    const int line = PyCode_Addr2Line(frame.code, frame.offset_bytes);
    return (struct ls_frame){file_of_python_code(frame.code, file, sizeof file),
                             name_of_python_code(frame.code, function, sizeof function), line > 0 ? (uint32_t)line : 0};
}
