#include "filter/parse/unrolling.hpp"

#include "core/error.hpp"
#include "filter/parse/expression.hpp"
#include "filter/parse/tokens.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>

namespace pixelmill {
namespace {

std::string spelled(TokenSpan tokens) {
    std::string text;
    for (const Token token : tokens)
        text.append(token).append(" ");
    return text;
}

/// The statement at the start of `tokens`, without an `else`.
TokenSpan first_statement(TokenSpan tokens) {
    std::size_t count = 0;
    for (bool ended = false; count < tokens.size() && !ended;
         count += bracketed(tokens.subspan(count)).size())
        ended = tokens[count] == ";" || tokens[count] == "{";
    return tokens.first(count);
}

/// Estimates the size of code in tokens. A wrong estimate costs speed alone, since each wish has its count.
class Unroller {
public:
    explicit Unroller(std::string_view source) {
        const auto [code, directives] = tokenize(source);
        for (const TokenSpan line : directives) {
            if (line.size() > 3 && line[1] == "define") {
                note_constant(line[2], line.subspan(3));
                sizes_[line[2]] = size_of(line.subspan(3), deepest);
            }
        }
        const TokenSpan tokens = code;
        for (std::size_t i = 0; i + 4 < tokens.size(); ++i)
            if (tokens[i].ends_with("int") && tokens[i + 2] == "=" && tokens[i + 4] == ";" && i > 0 &&
                tokens[i - 1].find("const") != Token::npos)
                note_constant(tokens[i + 1], tokens.subspan(i + 3, 1));

        Token function;
        for (std::size_t i = 0; i < tokens.size(); i += bracketed(tokens.subspan(i)).size()) {
            if (tokens[i] == "(" && i > 0)
                function = tokens[i - 1];
            else if (tokens[i] == "{")
                sizes_[function] = size_of(bracketed(tokens.subspan(i)), 0);
        }
    }

    std::map<const char*, int> counts; ///< By where the loop starts.

private:
    static constexpr int deepest = 6;
    static constexpr double most_rounds = 32;
    static constexpr double call_size = 10;
    static constexpr double largest = 4000; ///< A second or two for the compiler.

    [[nodiscard]] double value_of(const std::string& expression) const try {
        return evaluate(expression, [&](const std::string& name) {
            const auto constant = constants_.find(name);
            return constant == constants_.end() ? NAN : constant->second;
        });
    } catch (const UsageError&) {
        return NAN;
    }

    void note_constant(Token name, TokenSpan value) { constants_[name] = value_of(spelled(value)); }

    /// NaN unless the header counts up by one between constants.
    [[nodiscard]] double rounds_of(TokenSpan header) const {
        static const std::regex counting(
            R"(\( (?:\w+ )*(\w+) = ([^;,]+); \1 < (= )?([^;]+); (?:\1 \+ \+|\+ \+ \1) \) )");
        constexpr std::size_t longest = 40;
        const std::string text = header.size() <= longest ? spelled(header).substr(0, 10 * longest) : "";
        std::smatch match;
        if (!std::regex_match(text, match, counting))
            return NAN;
        return std::trunc(value_of(match[4])) - std::trunc(value_of(match[2])) + (match[3].matched ? 1 : 0);
    }

    double size_of(TokenSpan tokens, int depth) {
        double size = 0;
        for (std::size_t i = 0; i < tokens.size(); ++i) {
            if (tokens[i] != "for" || depth == deepest) {
                const auto known = sizes_.find(tokens[i]);
                const bool call = is_identifier(tokens[i]) && i + 1 < tokens.size() && tokens[i + 1] == "(";
                size += (call ? call_size : 1) + (known == sizes_.end() ? 0 : known->second);
                continue;
            }
            const TokenSpan header = bracketed(tokens.subspan(i + 1));
            const TokenSpan body = first_statement(tokens.subspan(i + 1 + header.size()));
            const double round = size_of(body, depth + 1);
            const double rounds = rounds_of(header);
            const bool small = rounds >= 2 && rounds <= most_rounds && rounds * round <= largest;
            if (small)
                counts[tokens[i].data()] = static_cast<int>(rounds);
            size += small ? rounds * round : round;
            i += header.size() + body.size();
        }
        return size;
    }

    std::map<Token, double> constants_;
    std::map<Token, double> sizes_; ///< Of functions and macros.
};

} // namespace

std::string with_small_loops_unrolled(std::string_view source) {
    // A second wish for one loop would be an error.
    if (source.find("unroll") != std::string_view::npos ||
        source.find("clang loop") != std::string_view::npos)
        return std::string(source);
    std::string result;
    const char* done = source.data();
    for (const Unroller unroller(source); const auto& [loop, count] : unroller.counts)
        result.append(std::exchange(done, loop), loop).append(fmt::format("_Pragma(\"unroll {}\") ", count));
    return result.append(done, source.data() + source.size());
}

} // namespace pixelmill
