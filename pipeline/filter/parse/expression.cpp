#include "filter/parse/expression.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace pixelmill {
namespace {

class Evaluator {
public:
    Evaluator(std::string_view expression, const Variables& variables)
        : expression_(trimmed(expression)), rest_(expression_), variables_(variables) {}

    double evaluate_all() {
        const double value = sum();
        if (!rest_.empty())
            fail();
        return value;
    }

private:
    double sum() {
        double value = product();
        while (const char sign = take("+-"))
            value += sign == '+' ? product() : -product();
        return value;
    }

    double product() {
        double value = operand();
        while (const char sign = take("*/"))
            value = sign == '*' ? value * operand() : value / operand();
        return value;
    }

    double operand() {
        if (take("-"))
            return -operand();
        if (take("(")) {
            const double value = sum();
            if (!take(")"))
                fail();
            return value;
        }
        const std::string word(rest_.substr(0, rest_.find_first_of("+-*/() \t")));
        if (word.empty())
            fail();
        rest_ = trimmed(rest_.substr(word.size()));
        // A number may end in f, as in a kernel: 0.5f.
        const auto number = parse_number(word.ends_with('f') ? word.substr(0, word.size() - 1) : word);
        return number ? *number : variables_(word);
    }

    char take(std::string_view signs) {
        if (rest_.find_first_of(signs) != 0)
            return 0;
        const char sign = rest_.front();
        rest_ = trimmed(rest_.substr(1));
        return sign;
    }

    [[noreturn]] void fail() const {
        throw UsageError("cannot work out '{}': use numbers, names, + - * / and parentheses", expression_);
    }

    std::string_view expression_;
    std::string_view rest_;
    const Variables& variables_;
};

/// "inputWidth" and "INPUT_WIDTH" both become "input_width".
std::string snake_case(std::string_view name) {
    std::string words;
    for (const unsigned char letter : name) {
        if (std::isupper(letter) && !words.empty() && std::islower(static_cast<unsigned char>(words.back())))
            words += '_';
        words += static_cast<char>(letter);
    }
    return lower_case(words);
}

struct NamedSide {
    Size Sizes::*picture;
    int Size::*side;
};

std::optional<NamedSide> find_side(std::string_view name) {
    static const std::map<std::string_view, int Size::*> sides{
        {"width", &Size::width},   {"cols", &Size::width},  {"columns", &Size::width}, {"w", &Size::width},
        {"height", &Size::height}, {"rows", &Size::height}, {"h", &Size::height}};
    static const std::vector<std::string_view> inputs{"in",  "input", "src",     "source",
                                                      "old", "orig",  "original"};
    static const std::vector<std::string_view> outputs{
        "",      "out", "output", "dst",   "dest",    "destination", "new", "target",
        "image", "img", "im",     "frame", "picture", "pic",         "num", "n"};

    const std::string words = snake_case(name);
    for (const auto& [word, side] : sides) {
        // A single letter must be a word of its own, or `win` would be the width of the input.
        for (const std::string& separator :
             {std::string("_"), std::string(word.size() > 1 || words == word ? "" : "_")}) {
            const std::size_t length = word.size() + separator.size();
            std::string_view rest = words;
            if (rest.ends_with(separator + std::string(word)))
                rest.remove_suffix(length);
            else if (rest.starts_with(std::string(word) + separator))
                rest.remove_prefix(length);
            else
                continue;
            if (std::ranges::count(inputs, rest) > 0)
                return {{&Sizes::input, side}};
            if (std::ranges::count(outputs, rest) > 0)
                return {{&Sizes::output, side}};
        }
    }
    return std::nullopt;
}

} // namespace

double evaluate(std::string_view expression, const Variables& variables) {
    constexpr std::size_t longest = 256; // Which also bounds the recursion.
    if (expression.size() > longest)
        throw UsageError("an expression is longer than {} characters", longest);
    return Evaluator(expression, variables).evaluate_all();
}

std::optional<std::vector<std::string>> names_in(std::string_view expression) try {
    std::vector<std::string> names;
    evaluate(expression, [&](const std::string& name) {
        names.push_back(name);
        return 1;
    });
    return names;
} catch (const UsageError&) {
    return std::nullopt;
}

std::optional<int> Sizes::named(std::string_view name) const {
    const auto found = find_side(name);
    return found ? std::optional((this->*found->picture).*found->side) : std::nullopt;
}

double Sizes::evaluate(std::string_view expression) const {
    const double value = pixelmill::evaluate(expression, [&](const std::string& name) {
        if (const auto side = named(name))
            return *side;
        throw UsageError("'{}' is not a number, or a size such as width or input_height", name);
    });
    if (!std::isfinite(value))
        throw UsageError("'{}' divides by zero", expression);
    return value;
}

bool is_size_expression(std::string_view text) {
    const auto names = names_in(text);
    return names && !names->empty() &&
           std::ranges::all_of(*names, [](const std::string& name) { return find_side(name).has_value(); });
}

double round_down(double value) {
    return std::floor(value + 1e-6);
}

Extent read_extent(std::string_view text, std::size_t least_dimensions) {
    Extent extent;
    for (const std::string_view expression : split(text, ',')) {
        evaluate(expression, [](const std::string&) { return 1; });
        extent.emplace_back(trimmed(expression));
    }
    if (extent.size() < least_dimensions || extent.size() > 2)
        throw UsageError("'{}' is not a size: write WIDTH,HEIGHT", text);
    return extent;
}

} // namespace pixelmill
