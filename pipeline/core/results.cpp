#include "core/results.hpp"

#include "core/error.hpp"
#include "core/json.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace pixelmill {
namespace {

void append_list(std::string& text, std::span<const double> numbers, std::size_t row_length) {
    text += '[';
    for (std::size_t i = 0; i < numbers.size(); i += row_length) {
        text += i == 0 ? "" : ", ";
        if (row_length == 1)
            text += number_text(numbers[i]);
        else
            append_list(text, numbers.subspan(i, row_length), 1);
    }
    text += ']';
}

Result result_from_json(const std::string& name, const nlohmann::ordered_json& value) {
    Result result{.name = name};
    const auto add = [&](const nlohmann::ordered_json& number) {
        if (!number.is_number() && !number.is_null())
            throw Error("the result '{}' must hold numbers", name);
        result.numbers.push_back(number.is_null() ? std::numeric_limits<double>::quiet_NaN()
                                                  : number.get<double>());
    };
    if (!value.is_array()) {
        add(value);
        return result;
    }
    const bool has_rows = !value.empty() && value.front().is_array() && value.front().size() > 1;
    result.row_length = has_rows ? value.front().size() : 1;
    for (const auto& element : value) {
        if (!has_rows)
            add(element);
        else if (element.is_array() && element.size() == result.row_length)
            std::for_each(element.begin(), element.end(), add);
        else
            throw Error("the rows of the result '{}' must have one length", name);
    }
    return result;
}

} // namespace

Result Result::of_boxes(std::string name, std::span<const Box> boxes) {
    Result result{.name = std::move(name), .row_length = 4};
    for (const Box& box : boxes)
        result.numbers.insert(result.numbers.end(), {box.x, box.y, box.width, box.height});
    return result;
}

bool Result::nonzero() const {
    return std::ranges::any_of(numbers, [](double number) { return number != 0 && !std::isnan(number); });
}

std::vector<Box> Result::boxes() const {
    const auto finite = [](double number) { return std::isfinite(number); };
    if (!numbers.empty() && (row_length != 4 || !std::ranges::all_of(numbers, finite)))
        throw Error("'{}' must be a list of boxes, each [x, y, width, height]", name);
    std::vector<Box> boxes;
    for (std::size_t i = 0; i < numbers.size(); i += 4)
        boxes.push_back({numbers[i], numbers[i + 1], numbers[i + 2], numbers[i + 3]});
    return boxes;
}

const Result* Results::find(std::string_view name) const {
    const std::span<const Result> results = all();
    const auto found = std::ranges::find(results, name, &Result::name);
    return found == results.end() ? nullptr : &*found;
}

bool Results::nonzero(std::string_view name) const {
    const Result* result = find(name);
    return result != nullptr && result->nonzero();
}

std::string ResultsLine::json() const {
    std::string text = fmt::format(R"({{"index": {}, "time": {})", index, to_seconds(time));
    for (const Result& result : results.all()) {
        text += ", " + json_text(result.name) + ": ";
        if (result.is_scalar())
            text += number_text(result.numbers.at(0));
        else
            append_list(text, result.numbers, result.row_length);
    }
    return text + '}';
}

ResultsLine ResultsLine::parse(std::string_view json) try {
    const auto object = nlohmann::ordered_json::parse(json);
    const double seconds = object.at("time").get<double>();
    if (!object.at("index").is_number_integer() || std::abs(seconds) > to_seconds(two_centuries))
        throw Error("a line of results needs a whole number as its index, and a time in seconds");
    std::vector<Result> results;
    for (const auto& member : object.items())
        if (member.key() != "index" && member.key() != "time")
            results.push_back(result_from_json(member.key(), member.value()));
    return {object.at("index").get<std::int64_t>(), from_seconds(seconds), Results(std::move(results))};
} catch (const nlohmann::json::exception& error) {
    throw Error("not a line of results: {}", error.what());
}

std::string number_text(double number) {
    if (!std::isfinite(number))
        return "null";
    if (number == 0) // JSON's readers do not keep the sign of -0.
        return "0";
    const bool whole = number == std::floor(number) && std::abs(number) < 1e15;
    if (!whole && std::abs(number) <= std::numeric_limits<float>::max() &&
        static_cast<float>(number) == number)
        return fmt::format("{}", static_cast<float>(number));
    return fmt::format("{}", number);
}

} // namespace pixelmill
