#include "pictures/picture_codecs.hpp"

#include "core/error.hpp"
#include "core/own_folder.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace pixelmill {
namespace {

/// In a build folder the module lies beside the program; once installed, among the libraries.
std::filesystem::path module_path() {
    const std::filesystem::path folder = own_folder();
    std::error_code absent;
    if (exists(folder / PIXELMILL_PICTURE_MODULE, absent))
        return folder / PIXELMILL_PICTURE_MODULE;
    return (folder / PIXELMILL_MODULE_FOLDER / PIXELMILL_PICTURE_MODULE).lexically_normal();
}

const PictureCodecs& load_module() {
    void* module = dlopen(module_path().c_str(), RTLD_LAZY | RTLD_LOCAL);
    void* entry = module ? dlsym(module, "pixelmill_picture_codecs") : nullptr;
    if (!entry)
        throw Error("the picture codecs cannot be loaded: {}", dlerror());
    return *reinterpret_cast<const PictureCodecs* (*)()>(entry)();
}

} // namespace

const PictureCodecs& picture_codecs() {
    static const PictureCodecs& codecs = load_module();
    return codecs;
}

} // namespace pixelmill
