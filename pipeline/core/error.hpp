#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace pixelmill {

/// The work failed: exit status 1. The message is for users and names the file, stream or filter.
class Error : public std::runtime_error {
public:
    template <typename... Args>
    explicit Error(fmt::format_string<Args...> message, Args&&... args)
        : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

/// The command line, the config or a filter is wrong: exit status 2.
class UsageError : public Error {
public:
    using Error::Error;
};

/// A filter's values do not suit the size of its picture, though they may suit another size.
class SizeError : public UsageError {
public:
    enum class Side { width, height };

    SizeError(Side side, const std::string& message) : UsageError("{}", message), side(side) {}

    Side side;
};

/// The input ended early. What it yielded until then has been written.
class BrokenInput : public Error {
public:
    using Error::Error;
};

/// Why the latest system call has failed.
inline std::string errno_text(int code = errno) {
    return std::generic_category().message(code);
}

} // namespace pixelmill
