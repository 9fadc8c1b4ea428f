#include "daemon/api/status_json.hpp"

#include "config/stream_table.hpp"
#include "filter/catalogue.hpp"
#include "media/location.hpp"

#include <nlohmann/json.hpp>

namespace pixelmill {
namespace {

double milliseconds_of(Time time) {
    return std::round(to_seconds(time) * 1e6) / 1e3;
}

nlohmann::json describe_output(const OutputSettings& settings, const OutputStatus& status) {
    return {{"kind", key_of(settings.kind)}, {"target", shown_target(settings)}, {"working", status.working},
            {"error", status.error},         {"readers", status.readers},        {"dropped", status.dropped}};
}

void hide_secret_options(Options& options) {
    for (auto& [key, value] : options)
        for (const char* mark : {"pass", "key", "token", "auth", "cookie", "header", "streamid", "proxy"})
            if (key.find(mark) != std::string::npos)
                value = "***";
}

} // namespace

nlohmann::json describe_stream(const StreamStatus& status) {
    const StreamStats& stats = status.runner.stats;
    auto outputs = nlohmann::json::array();
    for (const auto& [settings, output] : status.outputs)
        outputs.push_back(describe_output(settings, output));
    auto passes = nlohmann::json::array();
    for (const DeviceTimings::Pass& pass : stats.device.passes)
        passes.push_back({{"name", pass.name},
                          {"ms", milliseconds_of(pass.time / std::max<std::int64_t>(1, pass.frames))}});
    const Size size = status.source.size.value_or(Size{});

    return {{"name", status.name},
            {"state", status.state()},
            {"error", status.error()},
            {"input", without_credentials(status.recipe->settings.input.location)},
            {"width", size.width},
            {"height", size.height},
            {"fps", std::round(status.rate * 10) / 10},
            {"delay_ms", milliseconds_of(stats.delay)},
            {"frames_in", status.source.frames},
            {"frames_out", stats.frames_out},
            {"frames_dropped", status.dropped()},
            {"reconnects", status.source.reconnects},
            {"readers", status.readers()},
            {"filters", status.recipe->settings.filters},
            {"outputs", outputs},
            {"passes", passes}};
}

nlohmann::json describe_chain(const Recipe& recipe) {
    auto chain = nlohmann::json::array();
    for (const Filter& filter : recipe.chain) {
        nlohmann::json entry = describe_filter(filter.name(), filter.file());
        entry["built_in"] = filter.file().built_in;
        entry["values"] = filter.given();
        chain.push_back(std::move(entry));
    }
    return chain;
}

StreamSettings without_secrets(StreamSettings settings) {
    InputSettings& input = settings.input;
    input.location = without_credentials(input.location);
    if (!input.password.empty())
        input.password = "***";
    hide_secret_options(input.options);
    for (OutputSettings& output : settings.outputs)
        output.target = shown_target(output);
    return settings;
}

} // namespace pixelmill
