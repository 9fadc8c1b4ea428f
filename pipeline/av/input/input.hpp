#pragma once

#include "core/frame_pool.hpp"
#include "core/source.hpp"

#include <atomic>
#include <map>
#include <vector>

namespace pixelmill {

/// Hardware is a graphics card's video decoder. Software decodes whatever that cannot.
enum class Decoding {
    automatic, ///< Software is faster for one video, so hardware helps out when there are many at once.
    software,
    hardware,
};
inline const std::vector<std::string> decoding_names{"auto", "software", "hardware"};

/// Smaller frames decode in less time than it takes to hand them to hardware.
inline constexpr std::size_t least_area_for_hardware = std::size_t{960} * 540;

class Decoder;

/// Keeps an input's hardware decoder for when the same input is opened again. A new one takes 100 ms to
/// start, and the driver starts one at a time.
struct KeptDecoder {
    std::shared_ptr<Decoder> decoder;
};

struct InputOptions {
    std::string location; ///< A file, a URL, a /dev/video* camera, "-" or "test:".
    std::string format;   ///< A demuxer's name; empty to find out.
    std::map<std::string, std::string> options;
    std::optional<Time> start; ///< From the start of the input.
    /// If set, reading may begin at a keyframe as late as this in place of `start`, which saves decoding.
    std::optional<Time> latest_start;
    std::optional<Time> duration;
    /// How long to wait for the first frame, and for each later one. Without them, for ever.
    std::optional<Time> first_frame_timeout;
    std::optional<Time> frame_timeout;
    /// While packets of video keep arriving, the first frame may take this long, since it needs a keyframe.
    Time keyframe_timeout{};
    int decoder_threads = 0; ///< 0 to suit the machine.
    Decoding decoding = Decoding::automatic;
    /// The frame area of all the inputs that decode in software and share this counter. It must outlive them.
    /// Without it, `automatic` means software.
    std::atomic<std::int64_t>* software_pixels = nullptr;
    std::optional<FramePool> pool;             ///< Where to allocate frames, if the decoder allows it.
    std::shared_ptr<KeptDecoder> kept_decoder; ///< For one input, which is open once at a time.
    /// Refuse formats that name other files or URLs, such as playlists, whatever the file is called.
    bool self_contained = false;
    /// Whether the output holds an ICC profile. Otherwise a picture's colours are converted to sRGB.
    bool keep_profile = false;
    /// Yield compressed video as it is, for another process to decode. See CodedPicture.
    bool undecoded = false;
    bool side_tracks_only = false; ///< Decode no frame after the first.
};

/// Opens the input and decodes its first frame. `test:` takes the options size, rate and duration (seconds or
/// "inf"). Throws Error if the input cannot be read or holds no video, and UsageError for a wrong option.
std::unique_ptr<Source> open_input(const InputOptions& options, const std::stop_token& stop = {});

/// A part of `open_input`. Opens a local picture, or numbered ones, with the pictures layer. Null for any
/// input that libav should read. Throws Error.
std::unique_ptr<Source> open_picture_input(const InputOptions& options);

/// Whether the machine can decode in hardware. The first call starts the driver.
bool has_video_engine();
/// Whether it decodes so much faster than all the cores together that they are better left to other work.
bool video_engine_outruns_software();

/// Warns, unless `count` is 0.
void report_damaged_packets(std::string_view input, std::int64_t count);

/// Whether a file is named like a video or a picture, or begins like one. Sidecars and playlists are neither.
bool looks_like_media(const std::string& path);

/// The first frame of a file: the PictureLoader for filters.
Frame load_picture(const std::string& path);

} // namespace pixelmill
