#include "av/input/input.hpp"
#include "core/process.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

extern "C" {
#include <libavutil/log.h>
}

#include <sys/stat.h>

namespace pixelmill::test {
namespace {

/// Why the input ended early, or an empty text.
std::string read_to_the_end(const std::string& location) {
    const auto source = open_input({.location = location});
    while (source->read({})) {
    }
    return source->broke_off().value_or("");
}

} // namespace

TEST_CASE("a file that is cut short is noticed although the host program takes libav's log") {
    av_log_set_callback([](void*, int, const char*, va_list) {});
    const Scratch scratch;
    const std::string pipe = scratch / "pipe";
    REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);

    Words command{"-f", "lavfi", "-i", "testsrc2=s=64x48:d=4", "-c:v", "mpeg4", "-f"};
    const Words format =
        GENERATE(Words{"matroska"}, Words{"matroska", "-live", "1"}, Words{"mp4", "-movflags", "faststart"},
                 Words{"mp4", "-movflags", "frag_keyframe"});
    command.insert(command.end(), format.begin(), format.end());
    command.push_back(scratch / "whole");
    ffmpeg(command);
    const std::string whole = scratch.read("whole");

    for (const std::size_t size : {whole.size(), whole.size() / 2, whole.size() * 9 / 10}) {
        const std::string file = scratch.write("part", whole.substr(0, size));
        const Process writer({"cp", file, pipe});
        for (const std::string& location : {file, pipe}) {
            CAPTURE(format, size, whole.size(), location);
            if (size == whole.size())
                CHECK(read_to_the_end(location).empty());
            else
                CHECK_THAT(read_to_the_end(location), Contains("the file is cut short"));
        }
    }
    av_log_set_callback(av_log_default_callback);
}

} // namespace pixelmill::test
