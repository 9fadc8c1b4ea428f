#include "daemon/folders/filter_process.hpp"

#include "core/error.hpp"
#include "core/process.hpp"
#include "core/text.hpp"

#include <array>
#include <cstring>

namespace pixelmill {
namespace {

std::vector<std::string> command_for(const FolderWork& work) {
    const FolderSettings& settings = work.settings;
    constexpr std::array storages{"auto", "image", "buffer"};
    std::vector<std::string> command{
        "env",       "-C",
        work.folder, std::filesystem::read_symlink("/proc/self/exe"),
        "run",       work.folder / settings.watch / work.file,
        "-o",        work.folder / settings.output / work.file.parent_path() / "",
        "--device",  work.device.device,
        "--storage", storages.at(static_cast<std::size_t>(work.device.storage))};
    const auto add = [&](const char* option, const std::string& value) {
        if (!value.empty())
            command.insert(command.end(), {option, value});
    };
    for (const std::string& filter : settings.filters)
        add("-f", filter);
    for (const auto& [key, value] : settings.options)
        add("-x", fmt::format("{}={}", key, value));
    add("--codec", settings.codec);
    add("--ext", settings.ext);
    add("--fps", settings.fps ? std::to_string(*settings.fps) : "");
    return command;
}

} // namespace

bool filter_in_process(const FolderWork& work, const std::stop_token& stop) {
    Process child(command_for(work));
    std::optional<Process::Exit> exit;
    while (!(exit = child.wait(std::chrono::milliseconds(50))))
        if (stop.stop_requested())
            return false;
    if (exit->status == 0)
        return true;
    const std::string errors = child.errors();
    const std::string cause(exit->signal != 0 ? strsignal(exit->signal)
                                              : split(trimmed(errors), '\n').back());
    throw Error("{}: {}", work.file.string(), cause);
}

} // namespace pixelmill
