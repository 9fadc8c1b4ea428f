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

/// The text of a file in kernels/prelude, after a `#line` directive.
std::string prelude_file(const std::string& name);

/// The names of the built-in filters, sorted.
std::vector<std::string> built_in_filters();

} // namespace pixelmill
