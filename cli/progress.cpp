#include "cli/progress.hpp"

#include "core/waiting.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>

namespace pixelmill {
namespace {

std::string clock_text(double seconds) {
    const auto whole = std::llround(seconds);
    return whole < 3600 ? fmt::format("{}:{:02}", whole / 60, whole % 60)
                        : fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string progress_text(const Totals& progress, double elapsed) {
    std::string text =
        fmt::format("{} frames, {:.0f} fps, {:.1f}x", progress.streams.frames_out,
                    progress.streams.frames_out / elapsed, to_seconds(progress.streams.position) / elapsed);
    if (progress.fraction_done.value_or(0) <= 0)
        return text;
    const double share = std::min(*progress.fraction_done, 1.0);
    return fmt::format("{:3.0f}%, {}, {} left", 100 * share, text, clock_text(elapsed * (1 - share) / share));
}

void draw_bar(const Totals& progress, const std::string& text) {
    winsize window{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    const int columns = window.ws_col > 0 ? window.ws_col - 1 : 79;
    std::string line = text;
    if (const int room = std::min(30, columns - 55); progress.fraction_done && room > 0) {
        const int done = static_cast<int>(std::clamp(*progress.fraction_done, 0.0, 1.0) * room);
        line = fmt::format("[{}{}] {}", std::string(done, '#'), std::string(room - done, '.'), text);
    }
    fmt::print(stderr, "\r{}\033[K", line.substr(0, columns));
}

} // namespace

std::jthread show_progress(std::function<Totals()> totals) {
    return std::jthread([totals = std::move(totals)](const std::stop_token& stop) {
        const bool bar = isatty(STDERR_FILENO) && spdlog::should_log(spdlog::level::info);
        const auto start = Clock::now();
        while (sleep_for(std::chrono::milliseconds(bar ? 200 : 10'000), stop)) {
            const Totals progress = totals();
            const std::string text = progress_text(progress, to_seconds(Clock::now() - start));
            if (bar)
                draw_bar(progress, text);
            else
                spdlog::info("{}", text);
        }
        if (bar)
            fmt::print(stderr, "\r\033[K");
    });
}

nlohmann::json make_report(const Totals& totals, const std::string& device, Time wall) {
    const StreamStats& stats = totals.streams;
    const DeviceTimings& timings = stats.device;
    auto passes = nlohmann::json::array();
    for (const DeviceTimings::Pass& pass : timings.passes)
        passes.push_back(
            {{"name", pass.name}, {"frames", pass.frames}, {"device_seconds", to_seconds(pass.time)}});

    const std::map<std::string, Time> busy_times{{"decode", stats.decode_time},
                                                 {"submit", stats.submit_time},
                                                 {"device", timings.busy},
                                                 {"encode", stats.encode_time}};
    const auto on_host = [](Time time) { return nlohmann::json{{"wall_seconds", to_seconds(time)}}; };
    const auto on_device = [](Time time) { return nlohmann::json{{"device_seconds", to_seconds(time)}}; };
    return {{"device", device},
            {"frames", stats.frames_out + totals.frames_reused},
            {"frames_reused", totals.frames_reused},
            {"segments", totals.segments},
            {"jobs", totals.jobs},
            {"frames_decoded", stats.frames_in},
            {"frames_dropped", stats.frames_dropped},
            {"wall_seconds", to_seconds(wall)},
            {"fps", stats.frames_out / to_seconds(wall)},
            {"stages",
             {{"decode", on_host(stats.decode_time)},
              {"submit", on_host(stats.submit_time)},
              {"upload", on_device(timings.upload)},
              {"kernels", on_device(timings.kernels)},
              {"download", on_device(timings.download)},
              {"encode", on_host(stats.encode_time)}}},
            {"device_busy_seconds", to_seconds(timings.busy)},
            {"busiest",
             std::ranges::max_element(busy_times, {}, [](const auto& stage) { return stage.second; })->first},
            {"passes", passes}};
}

} // namespace pixelmill
