#include "filter/parse/shell_words.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

bool is_word_separator(char c) {
    return trimmed({&c, 1}).empty();
}

} // namespace

std::string take_shell_word(std::string_view& text) {
    while (!text.empty() && is_word_separator(text.front()))
        text.remove_prefix(1);

    std::string word;
    char quote = 0;
    std::size_t i = 0;
    for (; i < text.size() && (quote || !is_word_separator(text[i])); ++i) {
        const char c = text[i];
        const bool escapes = c == '\\' && i + 1 < text.size() &&
                             (!quote || (quote == '"' && (text[i + 1] == '"' || text[i + 1] == '\\')));
        if (escapes)
            word += text[++i];
        else if (quote && c == quote)
            quote = 0;
        else if (!quote && (c == '\'' || c == '"'))
            quote = c;
        else
            word += c;
    }
    if (quote)
        throw UsageError("the quote {} is not closed", quote);

    while (i < text.size() && is_word_separator(text[i]))
        ++i;
    text.remove_prefix(i);
    return word;
}

std::string shell_quoted(std::string_view word) {
    if (!word.empty() && word.find_first_of("'\"\\;") == std::string_view::npos &&
        std::ranges::none_of(word, is_word_separator))
        return std::string(word);
    std::string quoted = "'";
    for (const char c : word)
        quoted += c == '\'' ? std::string_view(R"('\'')") : std::string_view(&c, 1);
    return quoted + "'";
}

} // namespace pixelmill
