#include "filter/parse/expression.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

#include <algorithm>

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
        const auto number = parse_number(word);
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

} // namespace

double evaluate(std::string_view expression, const Variables& variables) {
    constexpr std::size_t longest = 256; // Which also bounds the recursion.
    if (expression.size() > longest)
        throw UsageError("an expression is longer than {} characters", longest);
    return Evaluator(expression, variables).evaluate_all();
}

} // namespace pixelmill
