#include "cli/commands/progress_display.hpp"

#include "core/waiting.hpp"

#include <spdlog/spdlog.h>

#include <cmath>
#include <sys/ioctl.h>
#include <unistd.h>

namespace pixelmill {
namespace {

std::string clock_text(double seconds) {
    const auto whole = std::llround(seconds);
    return whole < 3600 ? fmt::format("{}:{:02}", whole / 60, whole % 60)
                        : fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string progress_text(const ProgressReading& progress, double elapsed) {
    std::string text = fmt::format("{} frames, {:.0f} fps, {:.1f}x", progress.frames,
                                   progress.frames / elapsed, to_seconds(progress.position) / elapsed);
    if (progress.share.value_or(0) <= 0)
        return text;
    const double share = std::min(*progress.share, 1.0);
    return fmt::format("{:3.0f}%, {}, {} left", 100 * share, text, clock_text(elapsed * (1 - share) / share));
}

void draw_bar(const ProgressReading& progress, const std::string& text) {
    winsize window{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    const int columns = window.ws_col > 0 ? window.ws_col - 1 : 79;
    std::string line = text;
    if (const int room = std::min(30, columns - 55); progress.share && room > 0) {
        const int done = static_cast<int>(std::clamp(*progress.share, 0.0, 1.0) * room);
        line = fmt::format("[{}{}] {}", std::string(done, '#'), std::string(room - done, '.'), text);
    }
    fmt::print(stderr, "\r{}\033[K", line.substr(0, columns));
}

} // namespace

ProgressDisplay::ProgressDisplay(std::function<ProgressReading()> look)
    : thread_([look = std::move(look)](const std::stop_token& stop) {
          const bool bar = isatty(STDERR_FILENO) && spdlog::should_log(spdlog::level::info);
          const auto start = Clock::now();
          while (sleep_for(std::chrono::milliseconds(bar ? 200 : 10'000), stop)) {
              const ProgressReading progress = look();
              const std::string text = progress_text(progress, to_seconds(Clock::now() - start));
              if (bar)
                  draw_bar(progress, text);
              else
                  spdlog::info("{}", text);
          }
          if (bar)
              fmt::print(stderr, "\r\033[K");
      }) {}

} // namespace pixelmill
