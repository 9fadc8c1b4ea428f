#include "filter/shader/texel_data.hpp"

#include "core/error.hpp"
#include "core/half.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <map>
#include <tuple>

namespace pixelmill {

TexelFormat::TexelFormat(std::string_view name) {
    // In a file, 16f has the bytes of 32f. It only lets a GPU keep halves.
    static const std::map<std::string_view, std::pair<int, Coding>> codings{
        {"8", {1, Coding::unsigned_fraction}}, {"16", {2, Coding::unsigned_fraction}},
        {"8s", {1, Coding::signed_fraction}},  {"16s", {2, Coding::signed_fraction}},
        {"16hf", {2, Coding::half}},           {"16f", {4, Coding::single}},
        {"32f", {4, Coding::single}}};
    constexpr std::string_view channels = "rgba";
    components_ = static_cast<int>(std::ranges::mismatch(name, channels).in1 - name.begin());
    const auto coding = codings.find(name.substr(components_));
    if (components_ == 0 || coding == codings.end())
        throw UsageError("the format '{}' is not supported: use r, rg, rgb or rgba, and then 8, 16, 8s, 16s, "
                         "16f, 16hf or 32f",
                         name);
    std::tie(bytes_, coding_) = coding->second;
}

Bytes TexelFormat::decode(std::string_view digits, std::size_t texels) const {
    std::string packed;
    std::ranges::remove_copy_if(digits, std::back_inserter(packed), [](unsigned char c) { return c <= ' '; });
    const std::size_t count = texels * components_;
    if (packed.size() != 2 * count * bytes_)
        throw UsageError("the texture has {} hexadecimal digits, and its size and format need {}",
                         packed.size(), 2 * count * bytes_);

    const int bits = 8 * bytes_;
    Bytes floats(count * sizeof(float));
    const char* next = packed.data();
    for (std::size_t i = 0; i < count; ++i) {
        std::uint32_t word = 0;
        for (int shift = 0; shift < bits; shift += 8, next += 2) {
            std::uint8_t byte = 0;
            if (std::from_chars(next, next + 2, byte, 16).ptr != next + 2)
                throw UsageError("the texture holds something other than hexadecimal digits");
            word |= std::uint32_t{byte} << shift;
        }
        auto number = std::bit_cast<float>(word);
        if (coding_ == Coding::half)
            number = from_half(word);
        else if (coding_ == Coding::unsigned_fraction)
            number = static_cast<float>(word) / static_cast<float>((1 << bits) - 1);
        else if (coding_ == Coding::signed_fraction)
            number =
                std::max(static_cast<float>(static_cast<std::int32_t>(word << (32 - bits)) >> (32 - bits)) /
                             static_cast<float>((1 << (bits - 1)) - 1),
                         -1.0F);
        std::memcpy(&floats[i * sizeof number], &number, sizeof number);
    }
    return floats;
}

} // namespace pixelmill
