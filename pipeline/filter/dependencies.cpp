#include "filter/dependencies.hpp"

#include "core/text.hpp"
#include "filter/builtin/text_template.hpp"
#include "filter/parse/filter_file.hpp"

#include <fmt/core.h>

#include <ctime>

namespace pixelmill {
namespace {

/// Only the driver knows the types of a kernel's arguments, so any value that names a file counts as one.
bool names_a_picture(const Filter& filter, const std::string& key) {
    std::error_code absent;
    return !filter.file().parameter(key) && !filter.setting(key) && !key.starts_with("-D") &&
           !parse_number(filter.given().at(key)) && is_regular_file(filter.path(key), absent);
}

/// The zone's offsets and abbreviations, month by month. Its name would not do, since one zone has many. The
/// future is left out, because updates to the system's zone data change it.
std::string time_zone_until(std::chrono::system_clock::time_point date) {
    constexpr std::time_t month = std::chrono::seconds(std::chrono::months(1)).count();
    const std::time_t end = std::max<std::time_t>(0, std::chrono::system_clock::to_time_t(date));
    std::string zone;
    for (std::time_t time = end; time >= 0; time -= month)
        if (std::tm fields{}; localtime_r(&time, &fields))
            zone += fmt::format("{} {};", fields.tm_gmtoff, fields.tm_zone);
    return zone;
}

} // namespace

std::vector<Dependency> dependencies_of(const Filter& filter) {
    std::vector<Dependency> files;
    for (const std::filesystem::path& path : filter.file().source.paths)
        files.push_back({.path = path});
    for (const Parameter& parameter : filter.file().parameters)
        if (parameter.kind == Parameter::Kind::file && filter.value(parameter.name) != "")
            files.push_back({Dependency::Kind::parameter, parameter.name, filter.path(parameter.name)});
    for (const auto& [key, value] : filter.given())
        if (names_a_picture(filter, key))
            files.push_back({Dependency::Kind::picture, key, filter.path(key)});
    return files;
}

std::vector<Dependency> dependencies_of(const Chain& chain) {
    std::vector<Dependency> files;
    for (const Filter& filter : chain)
        std::ranges::move(dependencies_of(filter), std::back_inserter(files));
    return files;
}

std::string local_facts_drawn_by(const Filter& filter, const std::string& input_name,
                                 std::chrono::system_clock::time_point date) {
    if (filter.file().host != "text")
        return {};
    const TextTemplate text_template = text_template_of(filter, {.stream_name = input_name});
    return (text_template.clock == TextTemplate::Clock::play ? "" : time_zone_until(date)) +
           (text_template.pattern.find("{name}") == std::string::npos ? "" : input_name);
}

} // namespace pixelmill
