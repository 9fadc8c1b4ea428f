#include "av/libav.hpp"

#include "core/error.hpp"

extern "C" {
#include <libavdevice/avdevice.h>
}

#include <algorithm>
#include <array>
#include <mutex>

namespace pixelmill {

void free_custom_io(AVIOContext** io) {
    av_freep(&(*io)->buffer);
    avio_context_free(io);
}

OwnedFrame make_frame() {
    return OwnedFrame(allocated(av_frame_alloc()));
}

OwnedPacket make_packet() {
    return OwnedPacket(allocated(av_packet_alloc()));
}

OwnedPacket share_packet(const AVPacket& packet) {
    return OwnedPacket(allocated(av_packet_clone(&packet)));
}

OwnedPacket with_bytes(const AVPacket& like, std::string_view bytes) {
    OwnedPacket packet = make_packet();
    check(av_new_packet(packet.get(), static_cast<int>(bytes.size())), "cannot hold", "a packet");
    check(av_packet_copy_props(packet.get(), &like), "cannot copy", "a packet");
    std::memcpy(packet->data, bytes.data(), bytes.size());
    return packet;
}

void set_extradata(AVCodecParameters& codec, std::span<const std::uint8_t> bytes) {
    auto* copy =
        allocated(static_cast<std::uint8_t*>(av_mallocz(bytes.size() + AV_INPUT_BUFFER_PADDING_SIZE)));
    std::ranges::copy(bytes, copy);
    av_free(codec.extradata);
    codec.extradata = copy;
    codec.extradata_size = static_cast<int>(bytes.size());
}

std::string error_text(int code) {
    std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
    av_strerror(code, text.data(), text.size());
    return text.data();
}

int check(int result, std::string_view action, std::string_view subject) {
    if (result < 0)
        throw Error("{} {}: {}", action, subject, error_text(result));
    return result;
}

Tags to_tags(const AVDictionary* dictionary) {
    Tags tags;
    const AVDictionaryEntry* entry = nullptr;
    while ((entry = av_dict_get(dictionary, "", entry, AV_DICT_IGNORE_SUFFIX)))
        tags.emplace(entry->key, entry->value);
    return tags;
}

void add_tags(AVDictionary*& dictionary, const Tags& tags) {
    for (const auto& [key, value] : tags)
        if (av_dict_set(&dictionary, key.c_str(), value.c_str(), 0) < 0)
            throw std::bad_alloc();
}

bool codec_is(AVCodecID codec, int properties) {
    const AVCodecDescriptor* descriptor = avcodec_descriptor_get(codec);
    return descriptor && (descriptor->props & properties) == properties;
}

bool always_lossless(AVCodecID codec) {
    return codec == AV_CODEC_ID_WRAPPED_AVFRAME ||
           (codec_is(codec, AV_CODEC_PROP_LOSSLESS) && !codec_is(codec, AV_CODEC_PROP_LOSSY));
}

bool one_of(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
}

bool one_of(AVCodecID codec, std::initializer_list<AVCodecID> codecs) {
    return std::ranges::find(codecs, codec) != codecs.end();
}

void register_devices() {
    static std::once_flag once;
    std::call_once(once, avdevice_register_all);
}

const AVInputFormat* input_format_named(const std::string& name) {
    if (!name.empty() && !av_find_input_format(name.c_str()))
        register_devices();
    return av_find_input_format(name.c_str());
}

const AVOutputFormat* output_format_named(const std::string& name) {
    if (!av_guess_format(name.c_str(), nullptr, nullptr))
        register_devices();
    return av_guess_format(name.c_str(), nullptr, nullptr);
}

} // namespace pixelmill
