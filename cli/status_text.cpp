#include "cli/status_text.hpp"

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

namespace pixelmill {
namespace {

using Row = std::vector<std::string>;

std::string cell(const nlohmann::json& object, const char* key) {
    const nlohmann::json& value = object.at(key);
    return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string size_cell(const nlohmann::json& stream, const char* width, const char* height) {
    // After an upgrade, the daemon that still runs may be one that lacks these keys.
    return stream.value(width, 0) == 0 ? "-" : cell(stream, width) + "x" + cell(stream, height);
}

std::string aligned(const std::vector<Row>& rows) {
    std::vector<std::size_t> widths(rows.front().size());
    for (const Row& row : rows)
        for (std::size_t i = 0; i < row.size(); ++i)
            widths[i] = std::max(widths[i], row[i].size());
    std::string text;
    for (const Row& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i)
            text += fmt::format("{:{}}", row[i], widths[i] + 2);
        text.replace(text.find_last_not_of(' ') + 1, std::string::npos, "\n");
    }
    return text;
}

std::string error_lines(const nlohmann::json& list) {
    std::string text;
    for (const auto& item : list)
        if (!cell(item, "error").empty())
            text += fmt::format("{}: {}\n", cell(item, "name"), cell(item, "error"));
    return text;
}

std::string stream_table(const nlohmann::json& streams) {
    std::vector<Row> rows{{"STREAM", "STATE", "INPUT", "OUTPUT", "FPS", "DELAY", "FRAMES", "DROPPED",
                           "RECONNECTS", "READERS", "SETTINGS"}};
    for (const auto& stream : streams)
        rows.push_back({cell(stream, "name"), cell(stream, "state"), size_cell(stream, "width", "height"),
                        size_cell(stream, "output_width", "output_height"), cell(stream, "fps"),
                        fmt::format("{:.1f} ms", stream.at("delay_ms").get<double>()),
                        cell(stream, "frames_out"), cell(stream, "frames_dropped"),
                        cell(stream, "reconnects"), cell(stream, "readers"),
                        stream.at("changed") == true ? "changed" : "config"});
    return aligned(rows) + error_lines(streams);
}

std::string folder_table(const nlohmann::json& folders) {
    std::vector<Row> rows{{"FOLDER", "WAITING", "DONE", "FAILED", "WORKING ON"}};
    for (const auto& folder : folders)
        rows.push_back({cell(folder, "name"), cell(folder, "waiting"), cell(folder, "done"),
                        cell(folder, "failed"), cell(folder, "current")});
    return aligned(rows) + error_lines(folders);
}

} // namespace

std::string daemon_as_text(const nlohmann::json& status) {
    std::string text = fmt::format("Pixelmill {} on {}\n", cell(status, "version"), cell(status, "device"));
    if (status.at("healthy") == false)
        text += "The daemon has stalled.\n";
    if (!cell(status, "config_error").empty())
        text += fmt::format("The last reload failed: {}\n", cell(status, "config_error"));
    if (const auto mqtt = status.value("mqtt", nlohmann::json());
        !mqtt.is_null() && !cell(mqtt, "error").empty())
        text += fmt::format("MQTT: {}\n", cell(mqtt, "error"));
    if (!status.at("streams").empty())
        text += "\n" + stream_table(status.at("streams"));
    if (!status.at("folders").empty())
        text += "\n" + folder_table(status.at("folders"));
    return text;
}

std::string stream_as_text(const nlohmann::json& stream) {
    std::vector<Row> rows{{"input", cell(stream, "input")}};
    for (const auto& filter : stream.at("filters"))
        rows.push_back({fmt::format("filter {}", rows.size() - 1), filter.get<std::string>()});
    for (const auto& output : stream.at("outputs"))
        rows.push_back({cell(output, "kind"),
                        cell(output, "target") + (output.at("working") == true ? "" : " (not working)")});
    for (const auto& pass : stream.at("passes"))
        rows.push_back({"pass", fmt::format("{}: {} ms", cell(pass, "name"), cell(pass, "ms"))});
    if (const auto failure = stream.value("last_failure", nlohmann::json()); !failure.is_null())
        rows.push_back({"last failure", cell(failure, "cause")});
    return stream_table(nlohmann::json::array({stream})) + "\n" + aligned(rows);
}

std::string events_as_text(const nlohmann::json& events) {
    std::vector<Row> rows{{"ID", "STREAM", "RESULT", "START", "END", "PEAK", "RECORDING"}};
    for (const auto& event : events) {
        const nlohmann::json& clips = event.at("clips");
        rows.push_back({cell(event, "id"), cell(event, "stream"), cell(event, "result"), cell(event, "start"),
                        event.at("active") == true ? "-" : cell(event, "end"),
                        fmt::format("{:.3g}", event.at("peak").get<double>()),
                        clips.empty() ? "-" : cell(clips.front(), "file")});
        if (clips.size() > 1)
            rows.back().back() += fmt::format(" and {} more", clips.size() - 1);
    }
    return aligned(rows);
}

std::string keys_as_text(const nlohmann::json& keys) {
    std::vector<Row> rows{{"NAME", "SCOPE", "CREATED"}};
    for (const auto& key : keys)
        rows.push_back({cell(key, "name"), cell(key, "scope"),
                        fmt::format("{:%F %R} UTC", fmt::gmtime(key.at("created").get<std::time_t>()))});
    return aligned(rows);
}

} // namespace pixelmill
