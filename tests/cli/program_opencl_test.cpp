#include "tests/support/commands.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <cmath>

namespace pixelmill::test {

TEST_CASE("kernels for program_opencl give what ffmpeg gives with them", "[source]") {
    if (ffmpeg({"-filters"}).find("program_opencl") == std::string::npos)
        return skip("this ffmpeg was built without OpenCL, so there is nothing to compare with");
    const std::string name = GENERATE("swirl", "box_window", "fractal_tint", "kuwahara", "halftone");
    const std::string kernel = PIXELMILL_SOURCE_DIR "/tests/bench/kernels/" + name + ".cl";
    const Scratch scratch;
    ffmpeg({"-f", "lavfi", "-i", "testsrc2=size=161x90,format=rgba", "-frames:v", "3", "-c:v", "png",
            scratch / "in.mkv"});
    const std::string theirs = ffmpeg(
        {"-init_hw_device", "opencl=cl:0.0", "-filter_hw_device", "cl", "-i", scratch / "in.mkv", "-vf",
         "hwupload,program_opencl=source=" + kernel + ":kernel=" + name + ",hwdownload,format=rgba", "-f",
         "rawvideo", "-"});
    const std::string ours =
        pixelmill({"run", scratch / "in.mkv", "-f", kernel, "--format", "rgba", "-o", "-"}).output;

    REQUIRE(ours.size() == theirs.size());
    double squares = 0;
    for (std::size_t i = 0; i < ours.size(); ++i)
        squares += std::pow(static_cast<std::uint8_t>(ours[i]) - static_cast<std::uint8_t>(theirs[i]), 2);
    const double decibels = 10 * std::log10(255.0 * 255 * ours.size() / squares);
    INFO(name);
    CHECK(decibels >= 45);
}

} // namespace pixelmill::test
