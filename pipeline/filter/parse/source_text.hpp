#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace pixelmill {

/// A filter's code with its #include lines replaced, so that this one text decides what is built and cached.
/// `#line` directives make the compiler's messages name the original files.
struct SourceText {
    std::string name; ///< Of the main file, for messages.
    std::string code;
    std::map<std::string, std::string> files; ///< The text of each file, by the name that messages use.
    std::vector<std::filesystem::path> paths; ///< Those of them that lie on disk.

    std::string defines; ///< The start of `code`, which `with_defines` wrote.

    /// This code with these macros defined, in place of those of an earlier call. They replace the file's own
    /// #define lines for the same names.
    [[nodiscard]] SourceText with_defines(const std::map<std::string, std::string>& macros) const;

    /// A file includes those beside it, or else the built-in headers. Throws UsageError.
    static SourceText from_file(const std::filesystem::path& path);
    static SourceText built_in(const std::string& file_name);
};

/// Replaces no-break and other typographic spaces by plain ones, and removes invisible characters. Code that
/// is copied from a web page or a PDF has them, and compilers refuse them.
std::string with_plain_spaces(std::string_view text);

/// Where a line of code came from.
struct SourceLine {
    std::string_view file;
    std::size_t number = 0;
    std::string_view text;
};

/// The origin of each line of `code`, according to its `#line` directives.
std::vector<SourceLine> trace_lines(std::string_view code);

/// "FILE:LINE:COLUMN: error: ..." for a `{` that is never closed, or else empty. It counts the braces in both
/// branches of an #if, and so may be wrong. Use it only to explain why code has been refused.
std::string describe_unclosed_brace(std::string_view code);

/// The text of a file in kernels/prelude, after a `#line` directive.
std::string prelude_file(const std::string& name);

/// The names of the built-in filters, sorted.
std::vector<std::string> built_in_filters();

} // namespace pixelmill
