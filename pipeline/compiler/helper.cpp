#include "compiler/helper.hpp"

#include "compiler/lane_kernel.hpp"
#include "core/error.hpp"
#include "core/process.hpp"

#include <csignal>
#include <filesystem>

namespace pixelmill {
namespace {

/// It lies beside this program in a build folder, and under libexec once it is installed.
std::filesystem::path helper_path() {
    constexpr std::string_view name = "pixelmill-vectoriser";
    std::error_code ignored;
    const auto folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
    return std::filesystem::exists(folder / name, ignored)
               ? folder / name
               : (folder / PIXELMILL_LIBEXEC_FROM_BIN / name).lexically_normal();
}

} // namespace

std::string run_vectoriser(const std::string& source) {
    // The helper limits its own CPU time. This limit is reached only on a machine that is badly overloaded.
    constexpr auto longest_wait = std::chrono::seconds(30);
    Process helper({helper_path()}, {}, source);
    const auto exit = helper.wait(longest_wait);
    if (!exit)
        throw Error("the vectoriser did not answer within {} s", longest_wait.count());
    if (exit->status == 0)
        return helper.output();
    if (exit->signal == SIGXCPU || exit->signal == SIGABRT || exit->signal == SIGSEGV)
        return to_json_text(
            {.obstacle = fmt::format("the file is too complex for the vectoriser, which may use "
                                     "{} s of CPU time and {} MiB of memory",
                                     vectoriser_cpu_seconds, vectoriser_memory_mib)});
    throw Error("the vectoriser failed with status {}: {:.200}", exit->status, helper.errors());
}

} // namespace pixelmill
