#include "pictures/picture_codecs.hpp"

#include "core/error.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

namespace pixelmill {
namespace {

/// The file that holds this code: a shared library that embeds the pipeline, or else the program itself.
std::filesystem::path own_file() {
    Dl_info symbol{};
    link_map* object = nullptr;
    dladdr1(reinterpret_cast<void*>(&own_file), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
    return object && *object->l_name ? object->l_name : std::filesystem::read_symlink("/proc/self/exe");
}

/// In a build folder the module lies beside that file; once installed, among the libraries.
std::filesystem::path module_path() {
    const std::filesystem::path folder = own_file().parent_path();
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
