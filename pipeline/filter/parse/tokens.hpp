#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace pixelmill {

/// A word, number, literal or single sign of OpenCL C: a view into the source.
using Token = std::string_view;
using Tokens = std::vector<Token>;
using TokenSpan = std::span<const Token>;

/// A source without its comments.
struct TokenizedSource {
    Tokens code;
    std::vector<Tokens> directives; ///< Each preprocessor line, from its # on.
};

TokenizedSource tokenize(std::string_view source);

/// The bracket at the start of `tokens`, through the one that closes it; or else the first token.
TokenSpan bracketed(TokenSpan tokens);

/// The innermost `{` that nothing closes, or else an empty token.
Token unclosed_brace(TokenSpan tokens);

bool is_identifier(Token token);

} // namespace pixelmill
