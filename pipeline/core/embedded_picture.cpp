#include "core/embedded_picture.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace pixelmill {
namespace {

/// Counts the characters that are in runs of at least `least_run` letters, digits and `signs`. Base64 comes
/// in lines of 64 characters or more, and words are far shorter.
std::size_t characters_in_long_runs(std::string_view text, std::string_view signs, std::size_t least_run) {
    std::size_t run = 0;
    std::size_t total = 0;
    for (const unsigned char c : text) {
        run = (c < 128 && std::isalnum(c)) || signs.find(static_cast<char>(c)) != std::string_view::npos
                  ? run + 1
                  : 0;
        total += run == least_run ? least_run : run > least_run ? 1 : 0;
    }
    return total;
}

bool is_short_ordinary_text(std::string_view bytes) {
    constexpr std::size_t longest = 2048; // More has room for a picture that is written as numbers.
    return bytes.size() <= longest && characters_in_long_runs(bytes, "+/\\", 48) == 0 &&
           std::ranges::none_of(bytes, [](unsigned char c) { return c < ' ' && !std::isspace(c); });
}

} // namespace

bool may_hold_picture(std::string_view bytes, bool masked) {
    // Minolta's previews lack the first byte of a JPEG.
    constexpr std::array signatures{"\xFF\xD8\xFF", "\xD8\xFF\xDB", "\xD8\xFF\xE0", "\x89PNG", "base64,"};
    const auto occurs = [&](const char* signature) {
        return bytes.find(signature) != std::string_view::npos;
    };
    return std::ranges::any_of(signatures, occurs) || characters_in_long_runs(bytes, "+/-_", 40) >= 80 ||
           (masked && !is_short_ordinary_text(bytes));
}

} // namespace pixelmill
