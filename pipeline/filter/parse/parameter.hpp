#pragma once

#include "filter/parse/expression.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pixelmill {

/// A value that users set on a filter, as its `//! param` line describes it.
struct Parameter {
    enum class Kind {
        number,
        integer,
        boolean,
        choice, ///< One of `choices`; the kernel gets its position.
        colour, ///< A name, #RRGGBB[AA] or three or four numbers to 255; the kernel gets RGBA from 0 to 1.
        list,   ///< Any count of numbers.
        text,
        file,
    };
    struct Range {
        double low = 0;
        double high = 0;
    };

    std::string name;
    Kind kind = Kind::number;
    std::string type;                         ///< As written: float, int2, float[], colour, ...
    int length = 1;                           ///< Components of a number or integer vector.
    bool rounds_down = false;                 ///< Arithmetic over sizes gives a whole number.
    bool takes_pictures = false;              ///< Its value may name a side input.
    bool repeats = false;                     ///< It takes several pictures, one on each line of its value.
    bool is_compiled_in = false;              ///< Its value becomes part of the code.
    std::optional<std::string> default_value; ///< Without one, users must give a value.
    std::optional<Range> range;
    std::vector<std::string> choices;
    std::string help;

    /// Reads what follows `//! param`: NAME TYPE [DEFAULT] [[LOW, HIGH]] [HELP]. Throws UsageError.
    static Parameter parse(std::string_view line);

    /// The parts of `value` that name side inputs.
    [[nodiscard]] std::vector<std::string_view> pictures(std::string_view value) const;

    /// Whether `value` names a file that is not a picture.
    [[nodiscard]] bool names_data_file(std::string_view value) const;

    /// The numbers that `value` stands for; none for text and files. Throws UsageError if it does not fit.
    /// A number may be arithmetic over `sizes`, and then the error is a SizeError. Without `sizes`, such a
    /// number is
    /// only a placeholder, and is not held to the range.
    [[nodiscard]] std::vector<double> numbers(std::string_view value,
                                              const std::optional<Sizes>& sizes = {}) const;
};

/// Throws UsageError, with the nearest name or else all of them, unless `key` is among `known`.
void require_known_parameter(const std::string& key, const std::vector<std::string>& known);

} // namespace pixelmill
