#include "filter/parse/parameter.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "filter/parse/number_type.hpp"
#include "filter/parse/shell_words.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <set>

namespace pixelmill {
namespace {

using ParameterKind = Parameter::Kind;

/// A number may end in f, as in a kernel: 0.5f.
std::optional<double> read_literal(std::string_view text) {
    return parse_number(text.ends_with('f') ? text.substr(0, text.size() - 1) : text);
}

Numbers read_numbers(std::string_view text) {
    Numbers numbers;
    for (const std::string_view piece : split(text, ',')) {
        const auto number = read_literal(trimmed(piece));
        if (!number)
            throw UsageError("'{}' is not a number", trimmed(piece));
        numbers.push_back(*number);
    }
    return numbers;
}

std::optional<bool> read_boolean(std::string_view text) {
    static const std::map<std::string_view, bool> words{{"true", true}, {"yes", true},    {"on", true},
                                                        {"1", true},    {"false", false}, {"no", false},
                                                        {"off", false}, {"0", false}};
    const auto word = words.find(text);
    return word == words.end() ? std::nullopt : std::optional(word->second);
}

/// 0xRRGGBBAA, for a name or a hexadecimal colour.
std::optional<std::uint32_t> read_colour_word(std::string_view text) {
    static const std::map<std::string_view, std::uint32_t> names{
        {"black", 0x000000ff}, {"white", 0xffffffff},   {"grey", 0x808080ff},   {"gray", 0x808080ff},
        {"red", 0xff0000ff},   {"green", 0x00ff00ff},   {"blue", 0x0000ffff},   {"yellow", 0xffff00ff},
        {"cyan", 0x00ffffff},  {"magenta", 0xff00ffff}, {"orange", 0xffa500ff}, {"purple", 0x800080ff},
        {"pink", 0xffc0cbff},  {"brown", 0xa52a2aff},   {"transparent", 0}};
    if (const auto name = names.find(text); name != names.end())
        return name->second;

    text.remove_prefix(text.starts_with('#') ? 1 : text.starts_with("0x") ? 2 : 0);
    std::uint32_t word = 0;
    const char* last = text.data() + text.size();
    if ((text.size() != 6 && text.size() != 8) || std::from_chars(text.data(), last, word, 16).ptr != last)
        return std::nullopt;
    return text.size() == 6 ? word << 8 | 0xff : word;
}

Numbers read_colour(std::string_view text) {
    Numbers levels;
    if (const auto word = read_colour_word(lower_case(text)))
        for (const int shift : {24, 16, 8, 0})
            levels.push_back(*word >> shift & 0xff);
    else if (text.find(',') != std::string_view::npos)
        levels = read_numbers(text);
    if (levels.size() == 3)
        levels.push_back(255);
    if (levels.size() != 4 || std::ranges::min(levels) < 0 || std::ranges::max(levels) > 255)
        throw UsageError("'{}' is not a colour: use a name such as red, #RRGGBB[AA], or R,G,B[,A] up to 255",
                         text);
    for (double& level : levels)
        level /= 255;
    return levels;
}

void read_type(Parameter& parameter) {
    static const std::map<std::string_view, ParameterKind> names{
        {"bool", ParameterKind::boolean},   {"colour", ParameterKind::colour},
        {"color", ParameterKind::colour},   {"text", ParameterKind::text},
        {"file", ParameterKind::file},      {"posted/file", ParameterKind::file},
        {"picture[]", ParameterKind::file}, {"colour/picture", ParameterKind::colour}};
    const std::string_view type = parameter.type;
    if (const auto name = names.find(type); name != names.end()) {
        parameter.kind = name->second;
        parameter.takes_pictures = type.find("picture") != std::string_view::npos;
        parameter.repeats = type.ends_with("[]");
    } else if (type.find('|') != std::string_view::npos) {
        parameter.kind = ParameterKind::choice;
        for (const std::string_view choice : split(type, '|'))
            parameter.choices.emplace_back(choice);
    } else if (const auto element = NumberType::named(type.substr(0, type.size() - 2));
               element && type.ends_with("[]")) {
        parameter.kind = ParameterKind::list;
        parameter.rounds_down = element->kind != NumberType::Kind::floating;
    } else if (const auto number = NumberType::named(type)) {
        parameter.kind =
            number->kind == NumberType::Kind::floating ? ParameterKind::number : ParameterKind::integer;
        parameter.length = number->length;
        parameter.rounds_down = parameter.kind == ParameterKind::integer;
    } else {
        throw UsageError(
            "'{}' is not a type: use float, int, a vector such as float2, a list such as float[], "
            "bool, colour, text, file, or choices such as a|b",
            type);
    }
}

/// Whether `word` is a default rather than the start of the help.
bool is_default(const Parameter& parameter, std::string_view word) {
    if (word.starts_with('\'') || word.starts_with('"'))
        return true;
    const bool numeric = word.find_first_of("+-.0123456789") == 0;
    switch (parameter.kind) {
    case ParameterKind::text:
    case ParameterKind::file:
        return false;
    case ParameterKind::boolean:
        return read_boolean(word).has_value();
    case ParameterKind::choice:
        return std::ranges::count(parameter.choices, word) > 0;
    case ParameterKind::colour:
        return numeric || word.starts_with('#') || read_colour_word(word);
    default:
        return numeric;
    }
}

Parameter::Range take_range(std::string_view& line) {
    const std::size_t end = line.find(']');
    const Numbers ends = end == std::string_view::npos ? Numbers{} : read_numbers(line.substr(1, end - 1));
    if (ends.size() != 2 || ends[0] > ends[1])
        throw UsageError("a range is written [LOW, HIGH]");
    line.remove_prefix(end + 1);
    return {ends[0], ends[1]};
}

/// One number of a value. Arithmetic over sizes is rounded down for an integer.
double read_quantity(const Parameter& parameter, std::string_view text, const std::optional<Sizes>& sizes) {

    const auto outside = [&](double number) {
        return parameter.range && (number < parameter.range->low || number > parameter.range->high)
                   ? fmt::format("{} is outside the range from {} to {}", number, parameter.range->low,
                                 parameter.range->high)
                   : "";
    };
    if (is_size_expression(text)) {
        const double exact = sizes.value_or(Sizes()).evaluate(text);
        const double number = parameter.rounds_down ? round_down(exact) : exact;
        if (const std::string error = outside(number); sizes && !error.empty())
            throw SizeError(text.find("height") == std::string_view::npos ? SizeError::Side::width
                                                                          : SizeError::Side::height,
                            fmt::format("{}: {} = {}", parameter.name, text, error));
        return number;
    }

    const bool is_arithmetic = !read_literal(text) && names_in(text);
    const double number = is_arithmetic ? Sizes().evaluate(text) : read_numbers(text)[0];
    if (const std::string error = outside(number); !error.empty())
        throw UsageError("{}", error);
    if (parameter.kind == ParameterKind::integer && number != std::floor(number))
        throw UsageError("{} is not a whole number", number);
    return number;
}

Numbers read_quantities(const Parameter& parameter, std::string_view value,
                        const std::optional<Sizes>& sizes) {
    const bool is_list = parameter.kind == ParameterKind::list;
    if (const auto count = std::ssize(split(value, ',')); !is_list && count != 1 && count != parameter.length)
        throw UsageError("it takes {} number{}, not {}{}", parameter.length, parameter.length == 1 ? "" : "s",
                         count, parameter.length == 1 ? " (the decimal mark is a point)" : "");
    Numbers numbers;
    if (is_list && value.empty())
        return numbers;
    for (const std::string_view group : is_list ? split(value, ';') : std::vector{value})
        for (const std::string_view text : split(group, ','))
            numbers.push_back(read_quantity(parameter, trimmed(text), sizes));
    if (!is_list)
        numbers.resize(parameter.length, numbers[0]);
    return numbers;
}

} // namespace

Parameter Parameter::parse(std::string_view line) {
    Parameter parameter;
    parameter.name = take_word(line);
    parameter.type = take_word(line);
    const auto in_name = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
    if (parameter.type.empty() || !std::ranges::all_of(parameter.name, in_name))
        throw UsageError("write: param NAME TYPE [DEFAULT] [[LOW, HIGH]] [HELP]");
    read_type(parameter);

    if (std::string_view ahead = line; is_default(parameter, take_word(ahead)))
        parameter.default_value = take_shell_word(line);
    if (line.starts_with('['))
        parameter.range = take_range(line);
    parameter.help = trimmed(line);
    if (parameter.default_value)
        static_cast<void>(parameter.numbers(*parameter.default_value));
    return parameter;
}

std::vector<std::string_view> Parameter::pictures(std::string_view value) const {
    const bool is_colour =
        kind == Kind::colour && (read_colour_word(lower_case(value)) || value.starts_with('#') ||
                                 value.find_first_not_of("0123456789., ") == std::string_view::npos);
    if (!takes_pictures || is_colour || value.empty())
        return {};
    return repeats ? split(value, '\n') : std::vector{value};
}

bool Parameter::names_data_file(std::string_view value) const {
    return kind == Kind::file && !takes_pictures && !value.empty() &&
           !(type == "posted/file" && value == "posted");
}

std::vector<double> Parameter::numbers(std::string_view value, const std::optional<Sizes>& sizes) const try {
    if (!pictures(value).empty())
        return {};
    if (kind != Kind::text &&
        value.find("://") != std::string_view::npos) // The errors below would repeat it.
        throw UsageError("it takes no URL; only pictures do");
    switch (kind) {
    case Kind::text:
    case Kind::file:
        return {};
    case Kind::colour:
        return read_colour(value);
    case Kind::boolean:
        if (const auto truth = read_boolean(lower_case(value)))
            return {*truth ? 1.0 : 0.0};
        throw UsageError("'{}' is neither true nor false", value);
    case Kind::choice:
        if (const auto choice = std::ranges::find(choices, value); choice != choices.end())
            return {static_cast<double>(choice - choices.begin())};
        throw UsageError("'{}' is not one of {}{}", value, fmt::join(choices, ", "),
                         suggestion(value, choices));
    default:
        return read_quantities(*this, value, sizes);
    }
} catch (const SizeError&) {
    throw;
} catch (const UsageError& error) {
    throw UsageError("{}: {}", name, error.what());
}

void require_known_parameter(const std::string& key, const std::vector<std::string>& known) {
    const std::set<std::string> names(known.begin(), known.end());
    if (names.contains(key))
        return;
    std::string hint = suggestion(key, known);
    if (hint.empty())
        hint = names.empty() ? "; it takes none" : fmt::format("; it takes {}", fmt::join(names, ", "));
    throw UsageError("there is no parameter '{}'{}", key, hint);
}

} // namespace pixelmill
