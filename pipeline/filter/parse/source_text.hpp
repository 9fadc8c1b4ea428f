#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace pixelmill {

/// A filter's code with its #include lines replaced, so that this one text decides what is built and cached.
/// `#line` directives lead the compiler's messages back to the files.
struct SourceText {
    std::string name; ///< Of the main file, for messages.
    std::string code;
    std::map<std::string, std::string> files; ///< The text of each file, by the name that messages use.
    std::vector<std::filesystem::path> paths; ///< Those of them that lie on disk.

    /// A file includes those beside it, or else the built-in headers. Throws UsageError.
    static SourceText from_file(const std::filesystem::path& path);
    static SourceText built_in(const std::string& file_name);
};

/// Where a line of code came from.
struct SourceLine {
    std::string_view file;
    std::size_t number = 0;
    std::string_view text;
};

/// That of each line of `code`, by its `#line` directives.
std::vector<SourceLine> trace_lines(std::string_view code);

/// "FILE:LINE:COLUMN: error: ..." for a `{` that is never closed, or else empty. Both sides of an #if count,
/// so it can explain why code was refused, but is no reason to refuse it.
std::string describe_unclosed_brace(std::string_view code);

/// The text of a file in kernels/prelude, after a `#line` directive.
std::string prelude_file(const std::string& name);

/// The names of the built-in filters, sorted.
std::vector<std::string> built_in_filters();

} // namespace pixelmill
