#pragma once

#include <CLI/App.hpp>

#include <functional>

namespace pixelmill {

/// A subcommand, after its options have been declared on the parser.
struct Command {
    CLI::App* parser = nullptr;
    std::function<int()> run; ///< Returns the exit status, or throws.
};

} // namespace pixelmill
