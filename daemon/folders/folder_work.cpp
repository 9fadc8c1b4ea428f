#include "daemon/folders/folder_work.hpp"

#include "core/error.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "daemon/live/recipe.hpp"
#include "stream/files/batch_list.hpp"

#include <array>
#include <cstring>

namespace pixelmill {
namespace {

std::filesystem::path input_of(const FolderWork& work) {
    return work.folder / work.settings.watch / work.file;
}

std::filesystem::path output_folder_of(const FolderWork& work) {
    return work.folder / work.settings.output / work.file.parent_path() / "";
}

/// With a folder as its output, `run` reads only self-contained formats, and passes over a file that it has
/// done.
std::vector<std::string> command_for(const FolderWork& work) {
    const FolderSettings& settings = work.settings;
    std::vector<std::string> command{"/proc/self/exe", "--quiet", "run", input_of(work)};
    const auto add = [&](std::string_view option, const std::string& value) {
        if (!value.empty())
            command.push_back(fmt::format("--{}={}", option, value));
    };
    add("output", output_folder_of(work));
    add("device", work.device.device);
    add("storage", storage_names.at(static_cast<std::size_t>(work.device.storage)));
    for (const std::string& filter : settings.filters)
        add("filter", with_absolute_paths(filter, work.folder));
    for (const auto& [key, value] : settings.options)
        add("encoder-option", fmt::format("{}={}", key, value));
    add("codec", settings.codec);
    add("ext", settings.ext);
    add("decoder", settings.decoder);
    add("fps", settings.fps ? std::to_string(*settings.fps) : "");
    add("jobs", settings.jobs ? std::to_string(static_cast<int>(*settings.jobs)) : "");
    if (settings.overwrite)
        command.emplace_back("--overwrite");
    return command;
}

std::string first_error_in(const std::string& log) {
    constexpr std::string_view mark = " error: ";
    const std::size_t at = log.find(mark);
    const std::string error = at == std::string::npos ? log : log.substr(at + mark.size());
    return error.substr(0, std::min(error.find('\n'), error.find("; give --overwrite")));
}

} // namespace

std::filesystem::path FolderWork::output() const {
    return list_batch({input_of(*this)}, output_folder_of(*this), settings.ext).at(0).output;
}

bool FolderWork::run(const std::stop_token& stop) const {
    Process child(command_for(*this));
    std::optional<Process::Exit> exit;
    while (!(exit = child.wait(std::chrono::milliseconds(50))))
        if (stop.stop_requested())
            return false;
    if (exit->signal != 0)
        throw Error("{}: the process that filtered it has died: {}", file.string(), strsignal(exit->signal));
    if (exit->status != 0)
        throw Error("{}", first_error_in(child.errors()));
    return true;
}

} // namespace pixelmill
