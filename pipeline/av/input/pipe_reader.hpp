#pragma once

#include "av/input/truncation.hpp"
#include "av/interrupt.hpp"
#include "core/files.hpp"

namespace pixelmill {

/// Reads a pipe for a demuxer. Unlike libav's own protocols, it can be interrupted while the writer is
/// silent.
class PipeReader {
public:
    /// `path` is a named pipe, or "-" for standard input.
    PipeReader(const std::string& path, const Interrupt& interrupt);
    PipeReader(const PipeReader&) = delete;
    PipeReader& operator=(const PipeReader&) = delete;

    [[nodiscard]] AVIOContext* io() const { return io_.get(); }
    /// It has seen every byte that was read.
    [[nodiscard]] const MatroskaScanner& matroska() const { return matroska_; }

private:
    static int read(void* self, std::uint8_t* data, int size);

    const Interrupt& interrupt_;
    MatroskaScanner matroska_;
    CustomIo io_;
    Descriptor descriptor_;
};

} // namespace pixelmill
