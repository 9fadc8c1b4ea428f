#pragma once

#include <string>
#include <vector>

namespace pixelmill {

/// One argument in the signature of a kernel or of a filter's function.
struct Argument {
    enum class Space { value, global, constant, local };

    std::string name;
    std::string type;           ///< Without qualifiers and without the star of a pointer.
    Space space = Space::value; ///< What a pointer points into.
    bool writable = false;      ///< Of a pointer or an image.
    bool is_volatile = false;
};

using Signature = std::vector<Argument>;

} // namespace pixelmill
