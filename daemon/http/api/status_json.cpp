#include "daemon/http/api/status_json.hpp"

#include "av/url.hpp"
#include "config/stream_table.hpp"
#include "filter/parse/catalogue.hpp"

#include <nlohmann/json.hpp>

namespace pixelmill {
namespace {

double milliseconds_of(Time time) {
    return std::round(to_seconds(time) * 1e6) / 1e3;
}

nlohmann::json describe_output(const OutputSettings& settings, const OutputStatus& status) {
    return {{"kind", key_of(settings.kind)},
            {"target", settings.may_hold_url() ? shown_location(settings.target) : settings.target},
            {"working", status.working},
            {"error", status.error},
            {"readers", status.readers},
            {"dropped", status.dropped}};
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
            {"input", shown_location(status.loaded->settings.input.location)},
            {"width", size.width},
            {"height", size.height},
            {"fps", std::round(status.rate * 10) / 10},
            {"delay_ms", milliseconds_of(stats.delay)},
            {"frames_in", status.source.frames},
            {"frames_out", stats.frames_out},
            {"frames_dropped", status.dropped()},
            {"reconnects", status.source.reconnects},
            {"readers", status.readers()},
            {"filters", status.loaded->settings.filters},
            {"outputs", outputs},
            {"passes", passes}};
}

nlohmann::json describe_chain(const LoadedStream& loaded) {
    auto chain = nlohmann::json::array();
    for (const Filter& filter : loaded.chain) {
        nlohmann::json entry = describe_filter(filter.name(), filter.file());
        entry["built_in"] = filter.file().built_in;
        entry["values"] = filter.given();
        chain.push_back(std::move(entry));
    }
    return chain;
}

} // namespace pixelmill
