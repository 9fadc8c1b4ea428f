// Runs the real programs, as a user would.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <vector>

namespace pixelmill::test {

using Words = std::vector<std::string>;

struct Result {
    int status = 0;
    std::string output;
    std::string errors;
};

/// The path of the built program.
std::string program();

/// Runs a command to its end. Throws if that takes more than two minutes.
Result run(const Words& command, const Words& environment = {});

/// Runs the built program.
Result pixelmill(Words arguments, const Words& environment = {});

/// Runs ffmpeg quietly, overwriting, and returns its standard output. Throws if it fails.
std::string ffmpeg(Words arguments);

/// ffprobe's JSON for the streams, format and chapters of a file, and for what `arguments` add.
nlohmann::json ffprobe(const std::string& path, Words arguments = {});

} // namespace pixelmill::test
