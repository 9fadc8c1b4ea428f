#include "core/own_folder.hpp"

#include <dlfcn.h>
#include <link.h>

namespace pixelmill {

std::filesystem::path own_folder() {
    static const char in_this_file = 0;
    Dl_info symbol{};
    link_map* object = nullptr;
    dladdr1(&in_this_file, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
    if (object && *object->l_name)
        return std::filesystem::path(object->l_name).parent_path();
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
}

} // namespace pixelmill
