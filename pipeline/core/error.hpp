#pragma once

#include <fmt/core.h>

#include <stdexcept>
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

/// The input ended early. What it yielded until then has been written.
class BrokenInput : public Error {
public:
    using Error::Error;
};

} // namespace pixelmill
