// The part of Filter that deals with `from=`, `to=` and keyframes.
#include "core/error.hpp"
#include "filter/filter.hpp"
#include "filter/parse/filter_file.hpp"

#include <algorithm>

namespace pixelmill {

void Filter::read_keyframes(const std::string& key, const std::string& value) {
    using Kind = Parameter::Kind;
    keyframes_.erase(key);
    const Parameter undeclared{.name = key, .kind = Kind::list};
    const Parameter* declared = file_->parameter(key);
    const Parameter& parameter = declared ? *declared : undeclared;
    if (parameter.kind == Kind::text || parameter.kind == Kind::file || parameter.takes_pictures)
        return;

    // An argument that no line declares may be a picture, with a name such as 1@2x.png.
    std::error_code absent;
    if (declared ? value.find('@') == std::string::npos || value.find(":/") != std::string::npos
                 : !Keyframes::start_with_numbers(value) || exists(folder_ / value, absent))
        return;
    if (key.starts_with("-D") || parameter.is_compiled_in)
        throw UsageError("{} cannot have keyframes, since the code is compiled for each of its values", key);
    if (parameter.kind == Kind::boolean || parameter.kind == Kind::choice || setting(key))
        throw UsageError("{} cannot have keyframes; only a filter's numbers and colours can", key);
    keyframes_[key] = std::make_shared<const Keyframes>(parameter, value);
}

Span Filter::span() const {
    return Span::parse(setting("from"), setting("to"));
}

Filter Filter::acting_at(Time time) const {
    Filter timed = *this;
    timed.time_ = time;
    timed.acts_ = true;
    return timed;
}

Filter Filter::at_time(Time time) const {
    const bool within = span().contains(time);
    Filter timed = acting_at(within ? time : Time{});
    timed.acts_ = within;
    return timed;
}

std::string Filter::timed_state() const {
    std::string state = !time_ ? "" : acts_ ? "on" : "off";
    for (const auto& [key, keyframes] : keyframes_)
        state += ' ' + keyframes->at(time_.value_or(Time{}));
    return state;
}

std::set<Time> Filter::sample_times() const {
    std::set<Time> times;
    for (const auto& [key, keyframes] : keyframes_)
        std::ranges::copy(keyframes->sample_times(), std::inserter(times, times.end()));
    return times;
}

} // namespace pixelmill
