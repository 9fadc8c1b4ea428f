// The passes that a row of shaders runs on one input, with their pictures. It needs no device.
#pragma once

#include "core/video_format.hpp"
#include "filter/filter.hpp"
#include "filter/notice.hpp"
#include "filter/shader/shader_file.hpp"

namespace pixelmill {

using Pair = std::array<double, 2>; ///< Across and down.

struct ShaderGraph {
    struct Picture {
        /// What it is of the filter's input, unless a step makes it.
        enum class Source { step, rgba, luma, chroma, alpha };

        Size size;
        int components = 4;
        Source source = Source::step;
    };

    struct Input {
        std::vector<std::string> names;
        int line = 0;
        int picture = -1;
        const ShaderTexture* texture = nullptr; ///< In place of a picture.
        Pair start{};                           ///< Where the video's corner lies in it, in texels.
        bool aligned = false;                   ///< Its `_pos` is moved by `shift` texels.
        Pair shift{};
    };

    struct Step {
        Filter filter; ///< A user's shader, or one of kernels/shaders.
        const ShaderPass* pass = nullptr;
        std::string stage; ///< Empty unless the shader is a user's.
        std::vector<Input> inputs;
        int picture = 0;
        bool is_grey = false; ///< Only the first component of its picture is meant to be used.
        Pair input_size{};    ///< Of the video, at its stage.
        Pair input_start{};
    };

    struct Channel {
        int picture = 0;
        int component = 0;
    };

    std::vector<Filter> row; ///< It owns the passes and textures that steps point to.
    std::vector<Picture> pictures;
    std::vector<Step> steps;

    /// The result: three channels, or four with alpha.
    std::vector<Channel> channels;
    bool channels_are_yuv = false;
    Size size;

    /// How YUV pictures are coded. They hold its samples, over the highest one.
    VideoFormat coding;
    /// Whether luma and chroma are read from the planes of the plan's input. Otherwise they are made from
    /// RGB.
    bool reads_planes = false;
    std::vector<Notice> notices;

    /// Drops the steps that the result does not depend on.
    void prune();
    /// Makes a step's picture the result.
    void end_at(std::size_t step);
};

/// The rows of a matrix that takes a pixel's three numbers and a 1.
Numbers yuv_to_rgb_rows(const VideoFormat& coding);
Numbers rgb_to_yuv_rows(const VideoFormat& coding);

} // namespace pixelmill
