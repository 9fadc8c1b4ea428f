#include "filter/parse/tokens.hpp"

#include <algorithm>
#include <cctype>

namespace pixelmill {
namespace {

bool in_word(unsigned char c) {
    return std::isalnum(c) || c == '_';
}

std::size_t length_through(std::string_view text, std::string_view end) {
    const std::size_t found = text.find(end, 2);
    return found == std::string_view::npos ? text.size() : found + end.size();
}

/// How much of the start of `text` counts as a space. A line's end does not: it ends a directive.
std::size_t gap_length(std::string_view text) {
    if (text.starts_with("//"))
        return std::min(text.find('\n'), text.size());
    if (text.starts_with("/*"))
        return length_through(text, "*/");
    if (text.starts_with("\\\n"))
        return 2;
    return text[0] != '\n' && std::isspace(static_cast<unsigned char>(text[0])) ? 1 : 0;
}

std::size_t token_length(std::string_view text) {
    if (in_word(text[0]))
        return std::ranges::find_if_not(text, in_word) - text.begin();
    if (text[0] != '"' && text[0] != '\'')
        return 1;
    std::size_t i = 1;
    while (i < text.size() && text[i] != text[0] && text[i] != '\n')
        i += text[i] == '\\' ? 2 : 1;
    return i < text.size() && text[i] == text[0] ? i + 1 : 1;
}

int nesting(Token token) {
    if (token == "(" || token == "[" || token == "{")
        return 1;
    return token == ")" || token == "]" || token == "}" ? -1 : 0;
}

} // namespace

TokenizedSource tokenize(std::string_view source) {
    TokenizedSource result;
    bool in_directive = false;
    while (!source.empty()) {
        if (const std::size_t gap = gap_length(source)) {
            source.remove_prefix(gap);
            continue;
        }
        const Token token = source.substr(0, token_length(source));
        source.remove_prefix(token.size());
        if (token == "\n") {
            in_directive = false;
        } else if (in_directive) {
            result.directives.back().push_back(token);
        } else if (token == "#") {
            result.directives.push_back({token});
            in_directive = true;
        } else {
            result.code.push_back(token);
        }
    }
    return result;
}

TokenSpan bracketed(TokenSpan tokens) {
    int depth = 0;
    std::size_t count = 0;
    while (count < tokens.size() && (depth += nesting(tokens[count++])) > 0) {
    }
    return tokens.first(count);
}

Token unclosed_brace(TokenSpan tokens) {
    Tokens open;
    for (const Token token : tokens) {
        if (token == "{")
            open.push_back(token);
        else if (token == "}" && !open.empty())
            open.pop_back();
    }
    return open.empty() ? Token() : open.back();
}

bool is_identifier(Token token) {
    return in_word(token[0]) && !std::isdigit(static_cast<unsigned char>(token[0]));
}

} // namespace pixelmill
