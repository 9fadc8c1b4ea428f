#include "config/filter_texts.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "filter/parse/shell_words.hpp"
#include "filter/side_input.hpp"

#include <utility>

namespace pixelmill {
namespace {

std::string take_word_or_rest(std::string_view& text) try {
    return take_shell_word(text);
} catch (const UsageError&) {
    return std::string(std::exchange(text, {}));
}

} // namespace

std::string with_edited_locations(
    const std::string& filter,
    const std::function<std::string(const std::string& key, const std::string& value)>& edit) {
    std::string_view rest = filter;
    const std::string name = take_word_or_rest(rest);
    const std::string new_name = name.find(":/") == std::string::npos ? name : edit({}, name);
    std::string edited = shell_quoted(new_name);
    bool changed = new_name != name;
    while (!rest.empty()) {
        const std::string word = take_word_or_rest(rest);
        const std::size_t end = word.find_first_of("=:/@?&");
        const bool has_key = end != std::string::npos && word[end] == '=';
        const std::string key = has_key ? word.substr(0, end) : "";
        const std::string value = has_key ? word.substr(end + 1) : word;
        // What `text` draws is there for all to see.
        const std::string new_value = name == "text" && key == "text" ? value : edit(key, value);
        changed = changed || new_value != value;
        edited += ' ' + (has_key ? shell_quoted(key) + '=' : "") + shell_quoted(new_value);
    }
    return changed ? edited : filter;
}

std::vector<std::string> streams_named_in(const std::string& filter) {
    std::vector<std::string> names;
    with_edited_locations(filter, [&](const std::string& key, const std::string& value) {
        for (const std::string_view line : split(value, '\n')) // A parameter may take a picture on each line.
            if (const auto input = SideInputAddress::of(std::string(line));
                !key.empty() && input.kind == SideInputAddress::Kind::stream)
                names.push_back(input.location);
        return value;
    });
    return names;
}

} // namespace pixelmill
