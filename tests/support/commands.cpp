#include "tests/support/commands.hpp"

#include "core/error.hpp"
#include "core/process.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <cstdlib>

namespace pixelmill::test {
namespace {

std::string output_of(const Words& command) {
    Result result = run(command);
    if (result.status != 0)
        throw Error("{} failed: {}", fmt::join(command, " "), result.errors);
    return std::move(result.output);
}

} // namespace

std::string program() {
    const char* elsewhere = std::getenv("PIXELMILL_PROGRAM");
    return elsewhere ? elsewhere : PIXELMILL_PROGRAM;
}

Result run(const Words& command, const Words& environment) {
    Process process(command, environment);
    const auto exit = process.wait(std::chrono::minutes(2));
    if (!exit)
        throw Error("{} did not end: {}", fmt::join(command, " "), process.errors());
    return {.status = exit->status, .output = process.output(), .errors = process.errors()};
}

Result pixelmill(Words arguments, const Words& environment) {
    arguments.insert(arguments.begin(), program());
    return run(arguments, environment);
}

std::string ffmpeg(Words arguments) {
    arguments.insert(arguments.begin(), {"ffmpeg", "-nostdin", "-v", "error", "-y"});
    return output_of(arguments);
}

nlohmann::json ffprobe(const std::string& path, Words arguments) {
    arguments.insert(arguments.begin(), {"ffprobe", "-v", "error", "-of", "json", "-show_streams",
                                         "-show_format", "-show_chapters"});
    arguments.push_back("file:" + path);
    return nlohmann::json::parse(output_of(arguments));
}

} // namespace pixelmill::test
