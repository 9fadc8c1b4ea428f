#include "filter/dependencies.hpp"

#include "filter/builtin/text_template.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/side_input.hpp"

#include <fmt/core.h>

#include <sys/stat.h>

#include <algorithm>
#include <ctime>

namespace pixelmill {
namespace {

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

bool reads_index(const Filter& filter) {
    const FilterFile& file = filter.file();
    // ffmpeg's program_opencl passes the number as the second argument, under any name.
    const auto may_take_it_second = [](const Outline::Function& function) {
        const Signature& all = function.signature;
        return function.is_entry && all.size() > 1 && all[1].type == "uint" &&
               all[1].space == Argument::Space::value;
    };
    if (file.host == "text")
        return filter.value("text").value_or("").find("{frame}") != std::string::npos;
    if (file.host == "mask")
        return filter.value("boxes") != "";
    return file.shader || file.has_argument("index") ||
           std::ranges::any_of(file.outline.functions, may_take_it_second);
}

bool shows_play_time(const Filter& filter) {
    if (filter.file().host != "text")
        return false;
    const TextTemplate text = text_template_of(filter, {});
    return text.for_frame({}) != text.for_frame({.time = std::chrono::milliseconds(3'661'001)});
}

bool reads_position(const Filter& filter) {
    const FilterFile& file = filter.file();
    return reads_index(filter) || shows_play_time(filter) || !file.buffers.empty() ||
           file.has_argument("time") || file.has_argument("previous") || file.has_argument("previous_output");
}

} // namespace

bool counts_frames(const Chain& chain) {
    return std::ranges::any_of(chain, reads_index);
}

bool depends_on_position(const Chain& chain) {
    return std::ranges::any_of(chain, reads_position);
}

std::vector<Dependency> dependencies_of(const Filter& filter) {
    std::vector<Dependency> files;
    for (const std::filesystem::path& path : filter.file().source.paths)
        files.push_back({.path = path});
    for (const std::string& key : filter.keys()) {
        const Parameter* parameter = filter.file().parameter(key);
        const auto kind = parameter ? Dependency::Kind::parameter : Dependency::Kind::picture;
        if (parameter && parameter->names_data_file(filter.value(key).value_or("")))
            files.push_back({kind, key, filter.path(key)});
        for (const SideInputAddress& input : side_inputs_of(filter, key))
            if (input.kind == SideInputAddress::Kind::file)
                files.push_back({kind, key, input.location, true});
    }
    return files;
}

std::vector<Dependency> dependencies_of(const Chain& chain) {
    std::vector<Dependency> files;
    for (const Filter& filter : chain)
        std::ranges::move(dependencies_of(filter), std::back_inserter(files));
    return files;
}

std::string state_of_files(const std::vector<std::filesystem::path>& files) {
    std::string state;
    for (const std::filesystem::path& file : files) {
        struct stat status {};
        stat(file.c_str(), &status); // A missing file leaves zeros.
        state += fmt::format("{} {} {}.{};", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                             status.st_mtim.tv_nsec);
    }
    return state;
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
