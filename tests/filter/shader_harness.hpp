#pragma once

#include "tests/filter/harness.hpp"
#include "tests/support/scratch.hpp"

namespace pixelmill::test {

/// Writes shaders to files.
class Shaders {
public:
    /// Returns the path.
    std::string add(const std::string& text) {
        return scratch_.write(std::to_string(++count_) + ".glsl", text);
    }

    /// With one pass on MAIN, whose code starts on line 3.
    std::string add_hook(const std::string& code) { return add("//!HOOK MAIN\n//!BIND HOOKED\n" + code); }

private:
    Scratch scratch_;
    int count_ = 0;
};

/// Noise with no transparency.
inline Picture opaque_noise(Size size) {
    Picture picture = noise(size);
    for (Rgba& pixel : picture.pixels)
        pixel[3] = 1;
    return picture;
}

} // namespace pixelmill::test
