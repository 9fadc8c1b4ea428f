#include "cli/commands/report.hpp"

#include <nlohmann/json.hpp>

namespace pixelmill {

nlohmann::json make_report(const Totals& totals, const std::string& device, Time wall) {
    const StreamStats& stats = totals.streams;
    const DeviceTimings& timings = stats.device;
    auto passes = nlohmann::json::array();
    for (const DeviceTimings::Pass& pass : timings.passes)
        passes.push_back(
            {{"name", pass.name}, {"frames", pass.frames}, {"device_seconds", to_seconds(pass.time)}});

    const std::map<std::string, Time> contenders{{"decode", stats.decode_time},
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
             std::ranges::max_element(contenders, {}, [](const auto& stage) { return stage.second; })->first},
            {"passes", passes}};
}

} // namespace pixelmill
