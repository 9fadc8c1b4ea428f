#include "daemon/state/kernel_store.hpp"

#include "config/stream_table.hpp"
#include "core/files.hpp"
#include "daemon/state/state_file.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

/// NAME.undo holds the earlier text while a new one is tried. It is empty if there was none.
void undo_save(const std::filesystem::path& undo) {
    const auto kernel = std::filesystem::path(undo).replace_extension(".cl");
    if (file_size(undo) > 0)
        return rename(undo, kernel);
    erase_state(kernel);
    erase_state(undo);
}

} // namespace

KernelStore::KernelStore(std::filesystem::path folder) : folder_(std::move(folder)) {
    make_private_folder(folder_);
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder_))
        if (file.extension() == ".undo")
            undo_save(file);
}

std::vector<std::string> KernelStore::names() const {
    std::vector<std::string> names;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder_))
        if (file.extension() == ".cl")
            names.push_back(file.stem());
    std::ranges::sort(names);
    return names;
}

std::filesystem::path KernelStore::path_of(const std::string& name) const {
    require_name(name);
    return folder_ / (name + ".cl");
}

void KernelStore::save(const std::string& name, std::string_view text,
                       const std::function<void()>& accept) const {
    const std::filesystem::path kernel = path_of(name);
    const std::filesystem::path undo = folder_ / (name + ".undo");
    write_file(undo, exists(kernel) ? read_file(kernel, max_bytes) : "");
    try {
        write_file(kernel, text);
        accept();
    } catch (...) {
        undo_save(undo);
        throw;
    }
    erase_state(undo);
}

} // namespace pixelmill
