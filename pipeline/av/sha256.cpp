#include "av/sha256.hpp"

#include "av/libav.hpp"

extern "C" {
#include <libavutil/hash.h>
}

#include <array>

namespace pixelmill {

std::string sha256_of(std::string_view bytes) {
    AVHashContext* context = nullptr;
    check(av_hash_alloc(&context, "SHA256"), "cannot compute", "SHA-256");
    const Owned<AVHashContext, av_hash_freep> owner(context);
    av_hash_init(context);
    av_hash_update(context, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
    std::array<char, 2 * AV_HASH_MAX_SIZE + 1> hex{};
    av_hash_final_hex(context, reinterpret_cast<std::uint8_t*>(hex.data()), hex.size());
    return hex.data();
}

} // namespace pixelmill
