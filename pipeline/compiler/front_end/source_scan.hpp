#pragma once

#include <set>
#include <string>

namespace pixelmill::front_end {

/// What Clang's lexer finds in every branch of a source's #if lines, before any macro is expanded.
struct SourceScan {
    explicit SourceScan(const std::string& code);

    std::set<std::string> words;   ///< The names and keywords in the code and in the text of macros.
    std::set<std::string> defined; ///< The names after #define.
    std::set<std::string> tested;  ///< The names after #if and its kin.
};

} // namespace pixelmill::front_end
