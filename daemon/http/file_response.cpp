#include "daemon/http/file_response.hpp"

#include "core/error.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <memory>

namespace pixelmill {
namespace {

struct ByteRange {
    std::uint64_t begin = 0;
    std::uint64_t end = 0; ///< Just after the last byte.
};

std::optional<std::uint64_t> byte_position(std::string_view text) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Nothing for a header that is to be ignored, as RFC 9110 allows: one that is malformed, or has several
/// ranges. The range is empty if it lies outside the file.
std::optional<ByteRange> requested_range(const HttpHeaders& headers, std::uint64_t size) {
    constexpr std::string_view unit = "bytes=";
    if (!headers.contains("range") || headers.contains("if-range") || !headers.at("range").starts_with(unit))
        return std::nullopt;
    const std::string_view range = std::string_view(headers.at("range")).substr(unit.size());
    const std::size_t dash = range.find('-');
    if (dash == std::string_view::npos)
        return std::nullopt;
    const auto first = byte_position(range.substr(0, dash));
    const auto last = byte_position(range.substr(dash + 1));
    if (dash == 0 && last)
        return ByteRange{size - std::min(size, *last), size};
    if (!first || (dash + 1 < range.size() && last < first))
        return std::nullopt;
    return ByteRange{std::min(*first, size), last && *last < size ? *last + 1 : size};
}

HttpResponse next_piece(const std::shared_ptr<Descriptor>& file, ByteRange rest) {
    constexpr std::uint64_t piece_bytes = 128 << 10;
    HttpResponse response{.body = std::string(std::min(piece_bytes, rest.end - rest.begin), '\0')};
    const ssize_t count =
        pread(file->get(), response.body.data(), response.body.size(), static_cast<off_t>(rest.begin));
    if (count != std::ssize(response.body))
        throw Error("the file cannot be read to its end");
    rest.begin += response.body.size();
    if (rest.begin < rest.end)
        response.more = HttpContinuation{.next = std::bind_front(next_piece, file, rest)};
    return response;
}

} // namespace

HttpResponse file_response(const HttpRequest& request, const std::filesystem::path& path,
                           const std::string& content_type) {
    const auto file = std::make_shared<Descriptor>(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW));
    struct stat status {};
    if (!*file || fstat(file->get(), &status) != 0)
        throw Error("cannot read {}: {}", path.string(), errno_text());
    const auto size = static_cast<std::uint64_t>(status.st_size);
    const std::optional<ByteRange> part = requested_range(request.headers, size);
    if (part && part->begin == part->end) {
        HttpResponse refusal = http_error(416, "the range lies outside the file");
        refusal.headers["content-range"] = fmt::format("bytes */{}", size);
        return refusal;
    }

    const ByteRange sent = part.value_or(ByteRange{0, size});
    HttpResponse response = next_piece(file, sent);
    response.headers = {{"content-type", content_type},
                        {"content-length", std::to_string(sent.end - sent.begin)},
                        {"accept-ranges", "bytes"}};
    if (part) {
        response.status = 206;
        response.headers["content-range"] = fmt::format("bytes {}-{}/{}", sent.begin, sent.end - 1, size);
    }
    return response;
}

} // namespace pixelmill
