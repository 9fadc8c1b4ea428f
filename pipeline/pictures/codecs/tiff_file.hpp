#pragma once

#include "pictures/codecs/formats.hpp"

#include <tiffio.h>

namespace pixelmill {

/// A TIFF file in memory, opened by libtiff.
class TiffFile {
public:
    /// For reading `bytes`, which must outlive it. Throws Error.
    explicit TiffFile(std::string_view bytes);
    /// For writing. The file's header is written at once.
    explicit TiffFile(bool big_endian);
    TiffFile(const TiffFile&) = delete;
    TiffFile& operator=(const TiffFile&) = delete;

    [[nodiscard]] TIFF* get() const { return tiff_.get(); }
    /// What has been written. libtiff adds to its end, so bytes may be appended between its calls.
    [[nodiscard]] std::string& written() { return written_; }

    /// Throws libtiff's latest error unless a call has `succeeded`.
    void require(bool succeeded) const;

    /// A tag of the current directory, or the standard's default for it, or else `otherwise`.
    template <typename Value>
    [[nodiscard]] Value field(std::uint32_t tag, Value otherwise = {}) const {
        TIFFGetFieldDefaulted(get(), tag, &otherwise);
        return otherwise;
    }
    /// A tag that holds any number of bytes. Empty if it is absent.
    [[nodiscard]] std::string_view bytes_field(std::uint32_t tag) const;

    template <typename... Values>
    void set(std::uint32_t tag, Values... values) {
        require(TIFFSetField(get(), tag, values...) == 1);
    }

private:
    void open(const char* mode);
    [[nodiscard]] std::string_view contents() const { return given_.empty() ? written_ : given_; }

    std::string_view given_;
    std::string written_;
    std::uint64_t position_ = 0;
    std::string error_;
    Handle<TIFF, TIFFClose> tiff_; ///< Last, since closing it uses the rest.
};

} // namespace pixelmill
