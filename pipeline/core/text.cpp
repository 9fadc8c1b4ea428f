#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

namespace pixelmill {
namespace {

bool is_blank(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/// How many letters must be added, removed, changed or swapped with their neighbour.
std::size_t edit_distance(const std::string& a, const std::string& b) {
    std::vector<std::size_t> before(b.size() + 1);
    std::vector<std::size_t> above = before;
    std::vector<std::size_t> row = before;
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        std::swap(before, above);
        std::swap(above, row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = std::min(row[j], before[j - 2] + 1);
        }
    }
    return row.back();
}

} // namespace

std::string_view trimmed(std::string_view text) {
    while (!text.empty() && is_blank(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back()))
        text.remove_suffix(1);
    return text;
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
    return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        pieces.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    pieces.push_back(text);
    return pieces;
}

std::string_view take_word(std::string_view& text) {
    text = trimmed(text);
    const std::string_view word(text.begin(), std::ranges::find_if(text, is_blank));
    text = trimmed(text.substr(word.size()));
    return word;
}

std::optional<double> parse_number(std::string_view text) {
    if (text.starts_with('+') && !text.starts_with("+-"))
        text.remove_prefix(1);
    double value = 0;
    const char* last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, value);
    if (error != std::errc{} || end != last || !std::isfinite(value))
        return std::nullopt;
    return value;
}

std::optional<std::string> nearest_name(std::string_view wrong, const std::vector<std::string>& known,
                                        std::size_t most_edits) {
    std::optional<std::string> nearest;
    std::size_t least = most_edits + 1;
    for (const std::string& name : known) {
        if (const std::size_t distance = edit_distance(lower_case(wrong), lower_case(name));
            distance < least) {
            least = distance;
            nearest = name;
        }
    }
    return nearest;
}

std::string suggestion(std::string_view wrong, const std::vector<std::string>& known) {
    // One slip in a short word, and one more for each further four letters.
    auto nearest = nearest_name(wrong, known, (wrong.size() + 1) / 4);
    for (const std::string& name : known)
        if (!nearest && wrong.size() >= 3 && name.starts_with(wrong))
            nearest = name;
    return nearest ? fmt::format("; did you mean '{}'?", *nearest) : "";
}

} // namespace pixelmill
