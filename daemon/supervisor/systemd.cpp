#include "daemon/supervisor/systemd.hpp"

#include <spdlog/pattern_formatter.h>
#include <spdlog/spdlog.h>
#include <systemd/sd-daemon.h>

#include <sys/stat.h>
#include <unistd.h>

#include <array>

namespace pixelmill {
namespace {

class JournalPriority final : public spdlog::custom_flag_formatter {
public:
    void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
                spdlog::memory_buf_t& line) override {
        constexpr std::array<std::string_view, spdlog::level::n_levels> prefixes{
            SD_DEBUG, SD_DEBUG, SD_INFO, SD_WARNING, SD_ERR, SD_CRIT, SD_CRIT};
        line.append(prefixes.at(message.level));
    }

    [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override {
        return std::make_unique<JournalPriority>();
    }
};

bool logs_to_journal() {
    const char* journal = std::getenv("JOURNAL_STREAM");
    struct stat errors {};
    return journal && fstat(STDERR_FILENO, &errors) == 0 &&
           journal == fmt::format("{}:{}", errors.st_dev, errors.st_ino);
}

} // namespace

void notify_systemd(const std::string& state) {
    sd_notify(0, state.c_str());
}

std::optional<Time> watchdog_period() {
    std::uint64_t microseconds = 0;
    if (sd_watchdog_enabled(0, &microseconds) <= 0)
        return std::nullopt;
    return std::chrono::microseconds(microseconds);
}

void format_log_for_service() {
    if (!logs_to_journal())
        return;
    auto formatter = std::make_unique<spdlog::pattern_formatter>();
    formatter->add_flag<JournalPriority>('*').set_pattern("%*%v");
    spdlog::set_formatter(std::move(formatter));
}

} // namespace pixelmill
