#include "daemon/state/state_file.hpp"

#include "core/error.hpp"
#include "core/files.hpp"

#include <nlohmann/json.hpp>

#include <fcntl.h>

namespace pixelmill {
namespace {

constexpr int state_version = 1;

void sync_folder_of(const std::filesystem::path& file) {
    const Descriptor folder(open(file.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    fsync(folder.get()); // A failure is ignored: not every file system supports this.
}

} // namespace

void make_private_folder(const std::filesystem::path& folder) {
    std::error_code error;
    create_directories(folder, error);
    if (!error)
        permissions(folder, std::filesystem::perms::owner_all, error);
    if (error)
        throw Error("cannot keep state in {}: {}", folder.string(), error.message());
}

void store_state(const std::filesystem::path& file, nlohmann::json object) {
    object["version"] = state_version;
    write_file(file, object.dump(2) + "\n");
    sync_folder_of(file);
}

nlohmann::json load_state(const std::filesystem::path& file) {
    auto object = nlohmann::json::parse(read_file(file, 16 << 20), nullptr, false);
    if (!object.is_object() || !object.contains("version"))
        throw Error("{} is damaged; remove it to go on without it", file.string());
    if (object["version"] != state_version)
        throw Error("{} is from a later release of Pixelmill", file.string());
    return object;
}

void load_state_folder(
    const std::filesystem::path& folder,
    const std::function<void(const std::filesystem::path& file, const Field& root)>& read) {
    make_private_folder(folder);
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
        if (file.extension() != ".json")
            continue;
        const nlohmann::json stored = load_state(file);
        try {
            read(file, Field(stored));
        } catch (const UsageError& error) {
            throw Error("{}: {}; remove it to go on without it", file.string(), error.what());
        }
    }
}

void erase_state(const std::filesystem::path& file) {
    std::error_code error;
    if (remove(file, error))
        sync_folder_of(file);
    if (error)
        throw Error("cannot remove {}: {}", file.string(), error.message());
}

} // namespace pixelmill
