#pragma once

#include <string>
#include <string_view>

namespace pixelmill {

/// Tells the user of something that a plan does without being asked, such as deinterlacing, and why.
struct Notice {
    std::string text;
    bool warning = false; ///< Something of the input is lost.

    void log(std::string_view stream_name) const;
    auto operator<=>(const Notice&) const = default; // NOLINT(modernize-use-nullptr)
};

} // namespace pixelmill
