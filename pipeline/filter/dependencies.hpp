// What a filter's result depends on, besides its frames and its text.
#pragma once

#include "filter/filter.hpp"

#include <chrono>

namespace pixelmill {

/// A file that a filter reads.
struct Dependency {
    enum class Kind {
        code,      ///< The filter's own file, or one that it includes. Read once, by Filter::parse.
        parameter, ///< The value of a declared parameter. Read whenever a plan is made.
        picture,   ///< The value of an argument that no `//!` line declares, as in `logo=logo.png`. Likewise.
    };

    Kind kind = Kind::code;
    std::string key; ///< The parameter or argument that names the file. Empty for code.
    std::filesystem::path path;
    bool side_input = false;
};

/// Every file that the filter reads. Needs no device.
std::vector<Dependency> dependencies_of(const Filter& filter);
std::vector<Dependency> dependencies_of(const Chain& chain);

/// A text that changes when any of these files is written, replaced or removed.
std::string state_of_files(const std::vector<std::filesystem::path>& files);

/// Whether a filter of the chain reads the frames' numbers.
bool counts_frames(const Chain& chain);

/// Whether a filter of the chain reads the frames' numbers or times, or earlier frames.
bool depends_on_position(const Chain& chain);

/// Describes what the filter would draw differently on another machine: the local time zone, as it was until
/// `date`, and the input's name. Empty for a filter that draws neither.
std::string local_facts_drawn_by(const Filter& filter, const std::string& input_name,
                                 std::chrono::system_clock::time_point date);

} // namespace pixelmill
