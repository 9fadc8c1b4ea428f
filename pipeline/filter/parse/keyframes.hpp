// The words of a filter's text that depend on time. Times count from the input's first frame.
#pragma once

#include "core/time.hpp"
#include "filter/parse/parameter.hpp"

namespace pixelmill {

/// When a filter acts: from one time up to, but not at, another.
struct Span {
    Time from{};
    Time to = Time::max();

    /// Reads the values of `from=` and `to=`. Throws UsageError.
    static Span parse(const std::optional<std::string>& from, const std::optional<std::string>& to);

    [[nodiscard]] bool contains(Time time) const;
    bool operator==(const Span&) const = default;
};

/// A value that changes over time, written VALUE@TIME;VALUE@TIME. It is linear between those times, and held
/// before and after them.
class Keyframes {
public:
    /// Whether a value starts with numbers and an at sign. It may still have mistakes.
    static bool start_with_numbers(std::string_view text);

    /// The parameter must hold numbers or a colour. Throws UsageError.
    Keyframes(const Parameter& parameter, std::string_view text);

    /// The value as it would be written without keyframes.
    [[nodiscard]] std::string at(Time time) const;
    /// A few times that show what the value does: each number is at its lowest and at its highest at one of
    /// them, and one lies between two keyframes.
    [[nodiscard]] std::vector<Time> sample_times() const;

private:
    struct Term {
        double number = 0;
        std::string over_sizes; ///< Set if it is arithmetic over sizes. `number` then only gives its order.
    };
    struct Keyframe {
        Time time{};
        std::vector<Term> terms;
    };

    void add(const Parameter& parameter, std::string_view value, std::string_view time);
    [[nodiscard]] std::string between(const Term& first, const Term& second, double share) const;

    std::vector<Keyframe> keyframes_;
    std::string separators_; ///< The commas and semicolons between a value's numbers.
    bool whole_numbers_;
};

} // namespace pixelmill
