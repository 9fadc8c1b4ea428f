#include "compiler/helper.hpp"

#include "core/error.hpp"
#include "core/own_folder.hpp"
#include "core/process.hpp"

#include <csignal>
#include <filesystem>

namespace pixelmill {
namespace {

/// It lies beside this program in a build folder, and under libexec once it is installed.
std::filesystem::path helper_path() {
    constexpr std::string_view name = "pixelmill-compiler";
    std::error_code ignored;
    const std::filesystem::path folder = own_folder();
    return std::filesystem::exists(folder / name, ignored)
               ? folder / name
               : (folder / PIXELMILL_LIBEXEC_FROM_BIN / name).lexically_normal();
}

} // namespace

std::optional<std::string> run_compiler(const CompilerTask& task, const std::string& input) {
    // The helper limits its own CPU time. This limit is reached only on a machine that is badly overloaded.
    const auto longest_wait = std::chrono::seconds(10 * task.cpu_seconds);
    Process helper({helper_path(), std::string(task.name)}, {}, input);
    const auto exit = helper.wait(longest_wait);
    if (!exit)
        throw Error("pixelmill-compiler did not answer within {} s", longest_wait.count());
    if (exit->status == 0)
        return helper.output();
    if (exit->signal == SIGXCPU || exit->signal == SIGABRT || exit->signal == SIGSEGV)
        return std::nullopt;
    throw Error("pixelmill-compiler failed with status {}: {:.200}", exit->status, helper.errors());
}

} // namespace pixelmill
