#include "filter/parse/keyframes.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>

namespace pixelmill {
namespace {

Time read_filter_time(std::string_view key, std::string_view text) {
    if (text.find(":/") != std::string_view::npos) // The error below would repeat it.
        throw UsageError("{}: it takes no URL; only pictures do", key);
    if (const auto time = parse_time(trimmed(text)))
        return *time;
    throw UsageError("{}: '{}' is not a time such as 12.5 or 1:02:03", key, text);
}

} // namespace

Span Span::parse(const std::optional<std::string>& from, const std::optional<std::string>& to) {
    const Span span{from ? read_filter_time("from", *from) : Time{},
                    to ? read_filter_time("to", *to) : Time::max()};
    if (!span.contains(span.from))
        throw UsageError("to={} is not later than from={}", to.value(), from.value_or("0"));
    return span;
}

bool Span::contains(Time time) const {
    const Time rounded = std::max(time, Time{}) + time_tolerance;
    return rounded >= from && rounded < to;
}

bool Keyframes::start_with_numbers(std::string_view text) {
    const std::string_view first = trimmed(text.substr(0, text.find_first_of(",;@")));
    return text.find('@') != std::string_view::npos && text.find(":/") == std::string_view::npos &&
           (text.find_first_of("+-.0123456789(") == 0 || is_size_expression(first));
}

Keyframes::Keyframes(const Parameter& parameter, std::string_view text)
    : whole_numbers_(parameter.rounds_down) {
    // A list may hold semicolons itself, so a keyframe ends only at the first one after its time.
    while (!trimmed(text).empty()) {
        const std::size_t sign = text.find('@');
        if (sign == std::string_view::npos)
            throw UsageError("{}: '{}' has no time; write keyframes as '0@1;8@0:03'", parameter.name, text);
        const std::size_t end = std::min(text.find(';', sign), text.size());
        add(parameter, trimmed(text.substr(0, sign)), text.substr(sign + 1, end - sign - 1));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
}

void Keyframes::add(const Parameter& parameter, std::string_view value, std::string_view time) {
    Keyframe keyframe{.time = read_filter_time(parameter.name, time)};
    const std::vector<double> numbers = parameter.numbers(value);
    if (numbers.empty())
        throw UsageError("{}: the keyframe at {} has no value", parameter.name, time);

    std::string separators;
    if (parameter.kind == Parameter::Kind::colour) {
        for (const double level : numbers)
            keyframe.terms.push_back({.number = 255 * level});
        separators = ",,,";
    } else {
        std::ranges::copy_if(value, std::back_inserter(separators),
                             [](char c) { return c == ',' || c == ';'; });
        for (const std::string_view group : split(value, ';'))
            for (const std::string_view term : split(group, ','))
                keyframe.terms.push_back({numbers.at(keyframe.terms.size()),
                                          std::string(is_size_expression(trimmed(term)) ? term : "")});
    }

    if (!keyframes_.empty() && separators != separators_)
        throw UsageError("{}: the keyframe at {} does not have as many numbers as the first", parameter.name,
                         time);
    if (!keyframes_.empty() && keyframe.time < keyframes_.back().time)
        throw UsageError("{}: the keyframe at {} is earlier than the one before it", parameter.name, time);
    separators_ = std::move(separators);
    keyframes_.push_back(std::move(keyframe));
}

std::string Keyframes::between(const Term& first, const Term& second, double share) const {
    if (first.over_sizes.empty() && second.over_sizes.empty()) {
        const double number = std::lerp(first.number, second.number, share);
        return fmt::to_string(whole_numbers_ ? std::round(number) : number);
    }
    const auto written = [](const Term& term) {
        return term.over_sizes.empty() ? fmt::format("{:.9f}", term.number) : term.over_sizes;
    };
    return fmt::format("({0})+(({1})-({0}))*{2:.9f}", written(first), written(second), share);
}

std::string Keyframes::at(Time time) const {
    const auto later = std::ranges::upper_bound(keyframes_, time + time_tolerance, {}, &Keyframe::time);
    const Keyframe& first = later == keyframes_.begin() ? *later : *std::prev(later);
    const Keyframe& second = later == keyframes_.end() ? first : *later;
    const double share =
        &first == &second
            ? 0
            : std::max(to_seconds(time - first.time) / to_seconds(second.time - first.time), 0.0);

    std::string value = between(first.terms[0], second.terms[0], share);
    for (std::size_t i = 1; i < first.terms.size(); ++i)
        value += separators_[i - 1] + between(first.terms[i], second.terms[i], share);
    return value;
}

std::vector<Time> Keyframes::sample_times() const {
    constexpr std::size_t few = 8;
    std::set<Time> times;
    const auto sample = [&](const Keyframe& keyframe) {
        // Where two keyframes have one time, the value jumps, and the first is reached just before it.
        const bool jumps = &keyframe != &keyframes_.back() && std::next(&keyframe)->time == keyframe.time;
        times.insert(keyframe.time - (jumps ? 2 * time_tolerance : Time{}));
    };
    if (keyframes_.size() <= few)
        std::ranges::for_each(keyframes_, sample);
    for (std::size_t i = 0; i < keyframes_.front().terms.size(); ++i) {
        const auto [lowest, highest] = std::ranges::minmax_element(
            keyframes_, {}, [i](const Keyframe& keyframe) { return keyframe.terms[i].number; });
        sample(*lowest);
        sample(*highest);
    }

    // Not half-way, where a round value would give another round one.
    const auto differ = [&](const Keyframe& one, const Keyframe& next) {
        return at(one.time) != at(next.time);
    };
    if (const auto ramp = std::ranges::adjacent_find(keyframes_, differ); ramp != keyframes_.end())
        times.insert(ramp->time + (std::next(ramp)->time - ramp->time) / 1000 * 383);
    return {times.begin(), times.end()};
}

} // namespace pixelmill
