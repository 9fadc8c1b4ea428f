// Results are the numbers that a chain measures in a frame. They travel in its side data.
#pragma once

#include "core/time.hpp"

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pixelmill {

/// A rectangle, in fractions of the picture's width and height. It may reach over the picture's edge.
struct Box {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;
    bool operator==(const Box&) const = default;
};

/// What is known of a result before any frame has been measured.
struct ResultInfo {
    enum class Kind {
        scalar,
        list, ///< A vector or an array. It has the same length in every frame.
        boxes
    };

    std::string name; ///< Unique in its chain.
    Kind kind = Kind::scalar;
    std::string type;      ///< As its filter declares it, such as `uint[256]`.
    std::size_t count = 1; ///< How many numbers it has; for boxes, at most.
    bool operator==(const ResultInfo&) const = default;
};

/// One result of one frame: a number, a list of numbers, or a list of rows of numbers.
struct Result {
    std::string name;
    std::vector<double> numbers;
    /// 0 for a scalar, and 1 for a plain list. An array of vectors has their length here, and boxes have 4.
    std::size_t row_length = 0;

    static Result of_boxes(std::string name, std::span<const Box> boxes);

    [[nodiscard]] bool is_scalar() const { return row_length == 0; }
    /// Whether a number is neither 0 nor NaN. An empty list counts as 0.
    [[nodiscard]] bool nonzero() const;
    /// Throws Error unless it is an empty list, or has rows of four finite numbers.
    [[nodiscard]] std::vector<Box> boxes() const;
    bool operator==(const Result&) const = default;
};

/// All results of one frame, in the order of the chain. Immutable, and copies share the numbers.
class Results {
public:
    Results() = default;
    explicit Results(std::vector<Result> results)
        : results_(std::make_shared<const std::vector<Result>>(std::move(results))) {}

    [[nodiscard]] std::span<const Result> all() const {
        return results_ ? std::span(*results_) : std::span<const Result>();
    }
    /// Null if there is none of that name.
    [[nodiscard]] const Result* find(std::string_view name) const;
    /// False too if there is none of that name.
    [[nodiscard]] bool nonzero(std::string_view name) const;

private:
    std::shared_ptr<const std::vector<Result>> results_;
};

/// A frame's results as they are written down: {"index": 12, "time": 0.4, "motion": 0.013}.
struct ResultsLine {
    std::int64_t index = 0;
    Time time{};
    Results results;

    /// One line of JSON, without the line break. NaN and infinity become null.
    [[nodiscard]] std::string json() const;
    /// The inverse of `json`; null becomes NaN. Throws Error for any other text.
    static ResultsLine parse(std::string_view json);
};

/// A result's number as JSON. A whole number has no point, and a float has no more digits than it holds.
std::string number_text(double number);

} // namespace pixelmill
