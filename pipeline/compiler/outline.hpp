// What the front end reports about a filter's code. The helper program writes it as JSON.
#pragma once

#include "core/argument.hpp"

#include <compare>
#include <map>
#include <set>
#include <string_view>

namespace pixelmill {

/// A place in the outlined code. Lines count from 1, whatever `#line` says, and columns count bytes from 1.
/// Unlike an offset, it does not depend on the length of the paths in `#line` directives.
struct Position {
    int line = 1;
    int column = 1;
    auto operator<=>(const Position&) const = default; // NOLINT(modernize-use-nullptr)
};

/// Replaces the code from `start` up to `end` by `text`.
struct Edit {
    Position start;
    Position end;
    std::string text;
    auto operator<=>(const Edit&) const = default; // NOLINT(modernize-use-nullptr)
};

/// The line ends in replaced code are kept, so that later lines keep their numbers.
std::string edited(std::string_view code, const std::set<Edit>& edits);

/// The names that a filter's code defines, and what its functions take and need.
///
/// It is the same for every device. Where the code tests a driver's macro, such as `__NV_CL_C_VERSION`, it
/// covers both branches. Code with errors has an outline too, since a driver may know more than Clang, and a
/// macro may still be missing.
struct Outline {
    /// What a function asks of the host, by itself or through the functions that it calls.
    struct Needs {
        bool second_dimension = false; ///< It asks for an id or a size in a dimension other than 0.
        bool work_groups = false;
        bool images = false;
        bool images_3d = false;
        bool integer_pixels = false; ///< read_imageui and its kin.
        bool prints = false;

        Needs& operator|=(const Needs& other);
    };

    /// Types are named without the file's own typedefs, and `unsigned int` is spelt `uint`.
    struct Function {
        std::string name;
        std::string result;
        Signature signature;
        bool is_entry = false; ///< It is a kernel, or in the short form no other function calls it.
        Needs needs;
    };

    struct Message {
        Position position;
        std::string text;
    };

    [[nodiscard]] const Function* function(std::string_view name) const;
    /// Those of the whole file, where `name` is not one of its functions.
    [[nodiscard]] Needs needs(const std::string& name) const;
    /// The type behind a name that a driver reports, spelt as in `functions`.
    [[nodiscard]] std::string plain_type(const std::string& type) const;

    bool has_kernels = false;
    std::vector<Function> functions;
    Needs file_needs;
    std::set<std::string> names; ///< Of everything at file scope: functions, constants, types and macros.
    std::set<std::string> macros;
    std::map<std::string, std::string> typedefs;
    /// False only if the code has no loop, recursion, pointer, array or `Picture`.
    bool may_hang_or_overrun = false;

    /// Code in the short form is right only on one lane, for example since it tests a lane with `if`.
    bool scalar_style = false;

    /// What the image preludes need changed: samplers at file scope, and typedefs of images.
    std::set<Edit> image_edits;
    /// A `#pragma unroll` before each short loop of constant length, such as a window's.
    std::set<Edit> unroll_edits;

    std::vector<Message> errors; ///< The first few that Clang finds.
    /// Whether a '}' is missing, whichever the driver. The only error is then at the block's start.
    bool has_unclosed_brace = false;
};

std::string to_json_text(const Outline& outline);
/// Throws Error.
Outline parse_outline(std::string_view json);

} // namespace pixelmill
