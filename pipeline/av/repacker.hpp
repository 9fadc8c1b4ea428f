#pragma once

#include "av/libav.hpp"

struct SwsContext;

namespace pixelmill {

/// Converts between pixel formats that the OpenCL device cannot handle and the nearest ones that it can.
/// The colour model, matrix and range stay as they are.
class Repacker {
public:
    /// A frame with the properties of `from` and padded, aligned rows. In the same format it is a plain copy.
    OwnedFrame repack(const AVFrame& from, AVPixelFormat format);

private:
    OwnedFrame blank(const AVFrame& like, AVPixelFormat format);

    struct FreeScaler {
        void operator()(SwsContext* scaler) const;
    };
    std::unique_ptr<SwsContext, FreeScaler> scaler_;
    Owned<AVBufferPool, av_buffer_pool_uninit> pool_;
    int pool_bytes_ = 0;
};

} // namespace pixelmill
