#pragma once

#include "compiler/outline.hpp"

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

    /// "FILE:LINE:COLUMN: error: TEXT" for each message about `code`, on lines of their own.
    [[nodiscard]] std::string describe(const std::vector<Outline::Message>& errors) const;

    /// A file includes those beside it, or else the built-in headers. Throws UsageError.
    static SourceText from_file(const std::filesystem::path& path);
    /// Code that is in no file. It can include only the built-in headers.
    static SourceText from_text(const std::string& name, const std::string& text);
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

/// The text of a file in kernels/prelude, after a `#line` directive.
std::string prelude_file(const std::string& name);

/// The text of a file in kernels/shaders.
std::string shader_text(const std::string& name);

/// What filters in the short form are compiled behind. LANES must be defined before it.
std::string short_form_prelude(bool uses_images, bool pictures_are_images);

/// The .cl files in kernels/filters. Those in internal/ are for the planner alone.
std::vector<std::string> built_in_files();

/// The names of the built-in filters, sorted.
std::vector<std::string> built_in_filters();

} // namespace pixelmill
