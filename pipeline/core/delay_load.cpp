// Loads a shared library at the first call of one of its functions. cmake/DelayLoad.cmake says why, and
// writes the stubs and the tables that are used here.
#ifdef __x86_64__

#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <span>

namespace pixelmill {

struct DelayLoadedLibrary;

struct DelayLoadedFunction {
    std::atomic<void*> address; ///< Where its stub jumps: at first to `pixelmill_load_and_call`.
    const char* name;
    const DelayLoadedLibrary* library;
};

struct DelayLoadedLibrary {
    const char* file_name;
    DelayLoadedFunction* begin;
    DelayLoadedFunction* end;
};

/// Returns the address of `called`. If there is none, it ends the process, as the system's loader does.
/// Threads may call it at the same time, since they all store the same addresses.
extern "C" [[gnu::used]] void* pixelmill_load(const DelayLoadedFunction& called) {
    void* library = dlopen(called.library->file_name, RTLD_LAZY | RTLD_LOCAL);
    void* address = library ? dlsym(library, called.name) : nullptr;
    if (!address) {
        static_cast<void>(
            std::fprintf(stderr, "pixelmill: error while loading shared libraries: %s\n", dlerror()));
        std::_Exit(127);
    }
    // All at once, because each look-up waits while another thread loads a library, such as the OpenCL
    // driver.
    for (DelayLoadedFunction& function : std::span(called.library->begin, called.library->end))
        if (void* found = dlsym(library, function.name))
            function.address = found;
    return address;
}

} // namespace pixelmill

// A stub jumps here with its DelayLoadedFunction in r11. The registers that may hold the arguments of the
// call are kept on the stack while the library is loaded.
asm(R"(
    .pushsection .text
    .globl pixelmill_load_and_call
    .hidden pixelmill_load_and_call
    .type pixelmill_load_and_call, @function
pixelmill_load_and_call:
    .cfi_startproc
    endbr64
    .irp name, rax, rdi, rsi, rdx, rcx, r8, r9
    push %\name
    .cfi_adjust_cfa_offset 8
    .endr
    sub $128, %rsp
    .cfi_adjust_cfa_offset 128
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\number, 16 * \number(%rsp)
    .endr

    mov %r11, %rdi
    call pixelmill_load@PLT
    mov %rax, %r11

    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \number(%rsp), %xmm\number
    .endr
    add $128, %rsp
    .cfi_adjust_cfa_offset -128
    .irp name, r9, r8, rcx, rdx, rsi, rdi, rax
    pop %\name
    .cfi_adjust_cfa_offset -8
    .endr
    jmp *%r11
    .cfi_endproc
    .popsection
)");

#endif
