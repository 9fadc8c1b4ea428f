#include "pictures/codecs/tiff_file.hpp"

#include <cstdio>

namespace pixelmill {

TiffFile::TiffFile(std::string_view bytes) : given_(bytes) {
    open("r");
}

TiffFile::TiffFile(bool big_endian) {
    open(big_endian ? "wb" : "wl");
}

void TiffFile::open(const char* mode) {
    static constexpr auto self = [](void* handle) -> TiffFile& { return *static_cast<TiffFile*>(handle); };
    const auto read = [](thandle_t handle, void* to, tmsize_t count) -> tmsize_t {
        TiffFile& file = self(handle);
        const std::string_view contents = file.contents();
        const std::size_t copied = file.position_ < contents.size()
                                       ? contents.copy(static_cast<char*>(to), count, file.position_)
                                       : 0;
        file.position_ += copied;
        return static_cast<tmsize_t>(copied);
    };
    const auto write = [](thandle_t handle, void* from, tmsize_t count) -> tmsize_t {
        TiffFile& file = self(handle);
        file.written_.resize(std::max<std::size_t>(file.written_.size(), file.position_));
        file.written_.replace(file.position_, count, byte_view(from, count));
        file.position_ += count;
        return count;
    };
    const auto seek = [](thandle_t handle, toff_t offset, int from) -> toff_t {
        TiffFile& file = self(handle);
        return file.position_ = offset + (from == SEEK_SET   ? 0
                                          : from == SEEK_CUR ? file.position_
                                                             : file.contents().size());
    };
    const auto size = [](thandle_t handle) -> toff_t { return self(handle).contents().size(); };
    const auto note_error = [](TIFF*, void* handle, const char*, const char* format, va_list values) {
        std::array<char, 256> text{};
        std::vsnprintf(text.data(), text.size(), format, values);
        self(handle).error_ = text.data();
        return 1;
    };

    const Handle<TIFFOpenOptions, TIFFOpenOptionsFree> options(TIFFOpenOptionsAlloc());
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(
        options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
    tiff_.reset(TIFFClientOpenExt(
        "TIFF", mode, this, read, write, seek, [](thandle_t) { return 0; }, size, nullptr, nullptr,
        options.get()));
    require(tiff_ != nullptr);
}

void TiffFile::require(bool succeeded) const {
    if (!succeeded)
        throw Error("{}",
                    error_.empty() ? "its picture data is damaged" : error_.substr(0, error_.find('\n')));
}

std::string_view TiffFile::bytes_field(std::uint32_t tag) const {
    std::uint32_t size = 0;
    void* data = nullptr;
    return TIFFGetField(get(), tag, &size, &data) ? byte_view(data, size) : "";
}

} // namespace pixelmill
