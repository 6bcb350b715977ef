// With RELAY_FRAME_BYTES, a library whose code is always the same but whose unwind table is not. Without, a program
// that loads each library in turn at one address, and allocates through it.
#ifdef RELAY_FRAME_BYTES

#define TEXT_OF(number) #number
#define TEXT(number) TEXT_OF(number)

// A frame of 32 bytes takes in that of `relay`, which then is on no stack.
asm(R"(
    .text
    .globl relay
    .type relay, @function
relay:
    .cfi_startproc
    sub $8, %rsp
    .cfi_def_cfa_offset 16
    call pass_on
    add $8, %rsp
    .cfi_def_cfa_offset 8
    ret
    .cfi_endproc
    .size relay, . - relay

    .type pass_on, @function
pass_on:
    .cfi_startproc
    sub $8, %rsp
    .cfi_def_cfa_offset )" TEXT(RELAY_FRAME_BYTES) R"(
    call *%rdi
    add $8, %rsp
    .cfi_def_cfa_offset 8
    ret
    .cfi_endproc
    .size pass_on, . - pass_on
)");

#else

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

static std::size_t bytes = 100'000;
static void* volatile block;

extern "C" void allocate() {
    block = std::malloc(bytes++);
}

int main(int count, char** arguments) {
    for (int index = 1; index < count; ++index) {
        void* library = dlopen(arguments[index], RTLD_NOW);
        void* relay = dlsym(library, "relay");
        std::printf("%p\n", relay);
        reinterpret_cast<void (*)(void (*)())>(relay)(allocate);
        dlclose(library);
    }
}

#endif
