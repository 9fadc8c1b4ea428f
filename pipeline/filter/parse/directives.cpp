#include "filter/parse/directives.hpp"

#include <algorithm>
#include <cctype>

namespace pixelmill {
namespace {

/// Removes spaces, comments and continued line ends from the start of `code`, but no other line end.
void skip_gaps(std::string_view& code) {
    for (std::size_t length = 1; !code.empty() && length > 0; code.remove_prefix(length)) {
        if (code.starts_with("//"))
            length = std::min(code.find('\n'), code.size());
        else if (code.starts_with("/*"))
            length = std::min(code.find("*/", 2), code.size() - 2) + 2;
        else if (code.starts_with("\\\n"))
            length = 2;
        else
            length = code[0] != '\n' && std::isspace(static_cast<unsigned char>(code[0])) ? 1 : 0;
    }
}

/// Removes a name, a quoted text or one other character from the start of `code`, and returns it.
std::string_view take_piece(std::string_view& code) {
    skip_gaps(code);
    const auto in_name = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
    std::size_t length = std::max<std::size_t>(1, std::ranges::find_if_not(code, in_name) - code.begin());
    if (code.starts_with('"') || code.starts_with('\'')) {
        std::size_t end = 1;
        while (end < code.size() && code[end] != code[0] && code[end] != '\n')
            end += code[end] == '\\' ? 2 : 1;
        length = end < code.size() && code[end] == code[0] ? end + 1 : 1;
    }
    const std::string_view piece = code.substr(0, length);
    code.remove_prefix(piece.size());
    return piece;
}

} // namespace

std::vector<Directive> directives_of(std::string_view code) {
    std::vector<Directive> directives;
    for (std::string_view previous = "\n"; !code.empty();) {
        const std::string_view piece = take_piece(code);
        if (std::string_view rest = code; previous == "\n" && piece == "#") {
            const std::string_view keyword = take_piece(rest);
            const std::string_view argument = take_piece(rest);
            if (keyword != "\n")
                directives.push_back({{piece.data(), rest.data()}, keyword, argument});
        }
        previous = piece;
    }
    return directives;
}

} // namespace pixelmill
