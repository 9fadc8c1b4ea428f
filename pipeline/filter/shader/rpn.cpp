#include "filter/shader/rpn.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

int operand_count(std::string_view word) {
    return word == "!" ? 1 : word.size() == 1 && word.find_first_of("+-*/%<>=") == 0 ? 2 : 0;
}

/// In floats, as mpv works: a condition may lie exactly on its limit.
float apply_operator(char sign, float left, float right) {
    switch (sign) {
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    case '/':
        return left / right;
    case '%':
        return std::fmod(left, right);
    case '<':
        return left < right ? 1 : 0;
    case '>':
        return left > right ? 1 : 0;
    default:
        return std::abs(left - right) <= 1e-6 * std::max(std::abs(left), std::abs(right)) ? 1 : 0;
    }
}

} // namespace

Rpn::Rpn(std::string_view text) {
    int depth = 0;
    for (std::string_view word; !(word = take_word(text)).empty(); words_.emplace_back(word)) {
        if (depth < operand_count(word))
            throw UsageError("'{}' lacks an operand: the operands come first, as in HOOKED.w 2 *", word);
        depth += 1 - operand_count(word);
    }
    if (depth != 1)
        throw UsageError("the expression must leave one number, and leaves {}", depth);
}

std::optional<double> Rpn::evaluate(const Lookup& lookup) const {
    constexpr double largest = 1e30;
    std::vector<float> stack;
    for (const std::string& word : words_) {
        if (operand_count(word) == 0) {
            const auto number = parse_number(word) ? parse_number(word) : lookup(word);
            if (!number)
                return std::nullopt;
            stack.push_back(static_cast<float>(std::clamp(*number, -largest, largest)));
        } else if (word == "!") {
            stack.back() = stack.back() == 0 ? 1 : 0;
        } else {
            const float right = stack.back();
            stack.pop_back();
            if (!std::isfinite(stack.back() = apply_operator(word[0], stack.back(), right)))
                throw UsageError("the expression divides by zero, or overflows");
        }
    }
    return stack.back();
}

std::vector<std::string> Rpn::names() const {
    std::vector<std::string> names;
    std::ranges::copy_if(words_, std::back_inserter(names), [](const std::string& word) {
        return operand_count(word) == 0 && !parse_number(word);
    });
    return names;
}

std::optional<TextureSide> TextureSide::named(std::string_view word) {
    const std::size_t dot = word.rfind('.');
    const std::string_view side = dot == std::string_view::npos ? "" : word.substr(dot + 1);
    if (side != "w" && side != "width" && side != "h" && side != "height")
        return std::nullopt;
    return TextureSide{std::string(word.substr(0, dot)), side[0] == 'w' ? 0 : 1};
}

} // namespace pixelmill
