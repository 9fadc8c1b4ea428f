#pragma once

#include <dlfcn.h>

/// The library's own version of a function that a stand-in replaces.
#define LIBRARY_FUNCTION(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))
