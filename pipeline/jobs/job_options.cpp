#include "jobs/job_options.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

Time time_option(const std::string& text) {
    if (const auto time = parse_time(text))
        return *time;
    throw UsageError("'{}' is not a time such as 12.5 or 1:02:03", text);
}

double number_option(const std::string& text, double least, double most) {
    if (const auto number = parse_number(text); number && *number >= least && *number <= most)
        return *number;
    throw UsageError("'{}' is not a number from {} to {}", text, least, most);
}

int count_option(const std::string& text, int most) {
    const double number = number_option(text, 1, most);
    if (number != std::floor(number))
        throw UsageError("'{}' is not a whole number", text);
    return static_cast<int>(number);
}

template <typename Enum>
Enum choice_option(const std::string& text, const std::vector<std::string>& names) {
    if (std::ranges::count(names, text) == 0)
        throw UsageError("'{}' is not one of {}", text, fmt::join(names, ", "));
    return named<Enum>(names, text);
}

bool truth_option(const std::string& text) {
    return choice_option<int>(text, {"false", "true"}) != 0;
}

} // namespace

void set_job_option(Job& job, const std::string& name, const std::string& text) {
    const std::string key = name.substr(name.find('.') + 1);
    if (name.starts_with("input_options."))
        job.input.options[key] = text;
    else if (name.starts_with("encoder_options."))
        job.output.encoder_options[key] = text;
    else if (name == "input")
        job.input.location = text;
    else if (name == "input_format")
        job.input.format = text;
    else if (name == "start")
        job.input.start = time_option(text);
    else if (name == "duration")
        job.input.duration = time_option(text);
    else if (name == "decoder")
        job.input.decoding = choice_option<Decoding>(text, decoding_names);
    else if (name == "fps")
        job.fps = number_option(text, 0.001, 1e6);
    else if (name == "jobs")
        job.jobs = count_option(text, 1024);
    else if (name == "output")
        job.output.location = text;
    else if (name == "format")
        job.output.format = text;
    else if (name == "codec")
        job.output.codec = text;
    else if (name == "audio")
        job.output.audio = truth_option(text);
    else if (name == "overwrite")
        job.output.overwrite = truth_option(text);
    else if (name == "device")
        job.device.device = text;
    else if (name == "storage")
        job.device.storage = choice_option<StorageChoice>(text, storage_names);
    else
        throw UsageError("there is no such option");
}

} // namespace pixelmill
