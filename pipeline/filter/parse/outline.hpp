#pragma once

#include "compute/argument.hpp"

#include <map>
#include <set>
#include <string_view>

namespace pixelmill {

/// What can be seen of an OpenCL C source without a compiler: the names that it defines, and what each uses.
/// Macros are not expanded and every branch of an #if counts, so for kernels the driver has the last word.
struct Outline {
    struct Function {
        std::string name;
        std::string result;
        Signature signature;
    };

    /// What a piece of code asks of the host, by itself or through the functions and macros that it names.
    struct Needs {
        bool second_dimension = false; ///< It asks for an id or a size in a dimension other than 0.
        bool work_groups = false;
        bool images = false;
        bool integer_pixels = false; ///< read_imageui and its kin.
    };

    /// The names that a function or macro mentions.
    struct Body {
        std::set<std::string> mentions;
        bool second_dimension = false;
    };

    /// A typedef of image2d_t, and the offsets of its words in the source.
    struct ImageAlias {
        std::string name;
        bool written = false;
        std::size_t start = 0;
        std::size_t end = 0;
    };

    explicit Outline(std::string_view source = {});

    [[nodiscard]] const Function* function(std::string_view name) const;
    /// Those of the whole source, where `name` is not a function that can be seen.
    [[nodiscard]] Needs needs(const std::string& name) const;
    /// The type behind a typedef, with `unsigned int` spelt `uint`.
    [[nodiscard]] std::string plain_type(std::string type) const;

    bool has_kernels = false;
    std::vector<Function> functions;
    std::set<std::string> names; ///< Of everything at file scope: functions, constants, types and macros.
    std::set<std::string> macros;
    /// Where file-scope samplers start that lack `__constant`, as offsets into the source.
    std::vector<std::size_t> bare_samplers;
    std::vector<ImageAlias> image_aliases;
    std::map<std::string, std::string> typedefs;
    std::map<std::string, Body> bodies; ///< The whole source is under "".
};

} // namespace pixelmill
