#include "tests/jobs/shell_fixture.hpp"

#include "core/text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace pixelmill::test {
namespace {

constexpr const char* preamble = R"sh(
    set -eo pipefail
    cd "$folder"
    pixelmill() { "$program" "$@"; }
    ff() { ffmpeg -nostdin -v error -y "$@"; }
    video="-f lavfi -i testsrc2=s=320x240:r=25:d=2"
    sound="-f lavfi -i aevalsrc=gte(t\,1)*sin(2765*t)/2:s=48000:d=2"
    x264="-c:v libx264 -preset veryfast -crf 18 -threads 1"
    vp9="-c:v libvpx-vp9 -deadline realtime -b:v 400k"
    flat() { ff -f lavfi -i "color=$1:s=$2:r=5:d=1,format=rgb24" "${@:3}"; }
    base() { ff $video $sound $x264 -c:a aac -b:a 32k base.mp4; }
    set -f
)sh";

double number_after(const std::string& text, const std::string& label) {
    const std::size_t place = text.find(label);
    INFO(text);
    REQUIRE(place != std::string::npos);
    return std::stod(text.substr(place + label.size()));
}

} // namespace

Result ShellFixture::attempt(const std::string& lines) const {
    return run({"bash", "-c", preamble + lines}, {"folder=" + path().string(), "program=" + program()});
}

Result ShellFixture::shell(const std::string& lines) const {
    Result result = attempt(lines);
    INFO(lines << '\n' << result.errors);
    REQUIRE(result.status == 0);
    return result;
}

std::string ShellFixture::probe(const std::string& file, const std::string& entries,
                                const std::string& streams) const {
    std::istringstream lines(run({"ffprobe", "-v", "error", "-select_streams", streams, "-show_entries",
                                  entries, "-of", "csv=p=0", "file:" + (*this / file)})
                                 .output);
    std::string text;
    for (std::string line; std::getline(lines, line);) {
        std::ranges::replace(line, ',', ' ');
        if (const std::string_view values = trimmed(line); !values.empty())
            text.append(text.empty() ? "" : ", ").append(values);
    }
    return text;
}

double ShellFixture::number(const std::string& file, const std::string& entry,
                            const std::string& streams) const {
    return std::stod(probe(file, entry, streams));
}

std::vector<long> ShellFixture::times(const std::string& file) const {
    std::istringstream list(probe(file, "frame=best_effort_timestamp_time:side_data="));
    std::vector<long> times;
    for (std::string item; std::getline(list, item, ',');)
        times.push_back(std::lround(1000 * std::stod(item)));
    return times;
}

std::string ShellFixture::frames(const std::string& file) const {
    return shell(fmt::format("ff -copyts -i {} -map 0:v -fps_mode passthrough -enc_time_base 1/90000 -f "
                             "framecrc - | cksum",
                             file))
        .output;
}

std::string ShellFixture::sound(const std::string& file) const {
    return shell(
               fmt::format(
                   "ff -copyts -i {} -map 0:a -c copy -f framecrc - | grep -v '^#' | cut -d, -f3,5,6 | cksum",
                   file))
        .output;
}

double ShellFixture::onset(const std::string& file) const {
    const Result heard =
        shell(fmt::format("ff -v info -copyts -i {} -map 0:a:0 -af silencedetect=-20dB:0.1 -f null -", file));
    return number_after(heard.errors, "silence_end: ") - static_cast<double>(times(file).at(0)) / 1000;
}

double ShellFixture::psnr(const std::string& one, const std::string& other) const {
    const Result compared = shell(
        fmt::format("ff -v info -i '{0}' -i '{1}' -lavfi '[0:v]{2}[a];[1:v]{2}[b];[a][b]psnr' -f null -", one,
                    other, "settb=1,setpts=N,scale=flags=accurate_rnd+full_chroma_int,format=gbrp"));
    return number_after(compared.errors, "average:");
}

Rgba ShellFixture::in_chain(const std::string& arguments, std::size_t pixel) const {
    const std::string bytes = shell("pixelmill run -o - --format rgba --duration 0.01 " + arguments).output;
    Rgba colour{};
    for (std::size_t channel = 0; channel < colour.size(); ++channel)
        colour[channel] = static_cast<unsigned char>(bytes.at(4 * pixel + channel));
    return colour;
}

long ShellFixture::reported(const std::string& key) const {
    return nlohmann::json::parse(read("report.json")).at(nlohmann::json::json_pointer("/" + key));
}

std::vector<long> evenly(long count, long step, long first) {
    std::vector<long> times(count);
    for (long i = 0; i < count; ++i)
        times[i] = first + i * step;
    return times;
}

int distance(const Rgba& one, const Rgba& other) {
    int largest = 0;
    for (std::size_t channel = 0; channel < one.size(); ++channel)
        largest = std::max(largest, std::abs(one[channel] - other[channel]));
    return largest;
}

} // namespace pixelmill::test
