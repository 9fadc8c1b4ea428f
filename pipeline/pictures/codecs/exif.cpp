#include "pictures/codecs/exif.hpp"

#include "pictures/codecs/formats.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace pixelmill {
namespace {

constexpr std::size_t tiff_header_bytes = 8;
constexpr std::size_t entry_bytes = 12;
/// A JPEG's whole EXIF block can be no larger.
constexpr std::size_t max_value_bytes = 65'000;
constexpr std::size_t max_entries = 512;

/// The directory that a tag points to, if it is such a tag.
std::optional<Exif::Directory> child_directory(Exif::Tag tag) {
    using enum Exif::Directory;
    if (tag == Exif::Tag{main, 0x8769})
        return photo;
    if (tag == Exif::Tag{main, 0x8825})
        return gps;
    return tag == Exif::Tag{photo, 0xA005} ? std::optional(interoperability) : std::nullopt;
}

/// Whether a tag describes the photo. The main directory also has tags for how and where pixels are stored,
/// which would be wrong in any other file.
bool is_descriptive(Exif::Tag tag) {
    constexpr std::array main_tags{
        0x010D, 0x010E, 0x010F, 0x0110,         // document name, description, make, model
        0x0112, 0x011A, 0x011B, 0x0128, 0x0213, // orientation, resolution, chroma siting
        0x0131, 0x0132, 0x013B, 0x013C, 0x8298, // software, date, artist, computer, copyright
        0x013E, 0x013F,                         // white point, primaries
        0x4746, 0x4749,                         // rating
        0x9C9B, 0x9C9C, 0x9C9D, 0x9C9E, 0x9C9F, // Windows' title, comment, author, keywords, subject
    };
    return tag.directory != Exif::Directory::main || std::ranges::count(main_tags, tag.number) > 0;
}

/// 0 for an unknown type.
std::size_t bytes_per_item(std::uint32_t type) {
    constexpr std::array<std::size_t, 13> sizes{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8};
    return type < sizes.size() ? sizes.at(type) : 0;
}

} // namespace

Exif::Exif(std::string_view block) : big_endian_(block.starts_with("MM")) {
    if (block.size() > tiff_header_bytes && decode(block.substr(2, 2)) == 42)
        read_directory(block, Directory::main, decode(block.substr(4, 4)));
}

void Exif::read_directory(std::string_view block, Directory directory, std::uint32_t offset) {
    if (offset < tiff_header_bytes || offset > block.size() - 2 || offset_of(directory) != 0)
        return;
    directory_offsets_.at(static_cast<std::size_t>(directory)) = offset;
    const std::size_t stated = std::min<std::size_t>(decode(block.substr(offset, 2)), max_entries);
    for (std::string_view entry = block.substr(offset + 2, stated * entry_bytes); entry.size() >= entry_bytes;
         entry.remove_prefix(entry_bytes)) {
        const Tag tag{directory, static_cast<std::uint16_t>(decode(entry.substr(0, 2)))};
        const std::uint32_t type = decode(entry.substr(2, 2));
        const std::uint32_t count = decode(entry.substr(4, 4));
        const std::uint32_t place = decode(entry.substr(8, 4));
        const std::size_t size = bytes_per_item(type) * count;
        if (const auto child = child_directory(tag)) {
            read_directory(block, *child, place);
        } else if (is_descriptive(tag) && size > 0 && size <= max_value_bytes &&
                   (size <= 4 || place + size <= block.size())) {
            values_[tag] = {static_cast<Value::Type>(type), count,
                            std::string(size <= 4 ? entry.substr(8, size) : block.substr(place, size))};
            if (tag == maker_note && size > 4 && place >= tiff_header_bytes && place <= max_value_bytes)
                maker_note_offset_ = place;
        }
    }
}

std::uint32_t Exif::decode(std::string_view bytes) const {
    return big_endian_number(big_endian_ ? bytes : std::string(bytes.rbegin(), bytes.rend()));
}

std::string Exif::encode(std::uint32_t number, std::size_t size) const {
    const std::string bytes = big_endian_bytes(number, size);
    return big_endian_ ? bytes : std::string(bytes.rbegin(), bytes.rend());
}

std::optional<double> Exif::number(Tag tag) const {
    const auto found = values_.find(tag);
    if (found == values_.end())
        return std::nullopt;
    const std::string_view bytes = found->second.bytes;
    const Value::Type type = found->second.type;
    if (type == Value::Type::uint16 || type == Value::Type::uint32)
        return decode(bytes.substr(0, type == Value::Type::uint16 ? 2 : 4));
    if (type == Value::Type::fraction && decode(bytes.substr(4, 4)) != 0)
        return static_cast<double>(decode(bytes.substr(0, 4))) / decode(bytes.substr(4, 4));
    return std::nullopt;
}

std::optional<std::string> Exif::text(Tag tag) const {
    const auto found = values_.find(tag);
    if (found == values_.end() || found->second.type != Value::Type::text)
        return std::nullopt;
    return found->second.bytes.substr(0, found->second.bytes.find('\0'));
}

std::uint32_t Exif::offset_of(Directory directory) const {
    return directory_offsets_.at(static_cast<std::size_t>(directory));
}

void Exif::set(Tag tag, Value::Type type, double number) {
    const std::uint32_t scale = type == Value::Type::fraction ? 100 : 1;
    const auto scaled = static_cast<std::uint32_t>(std::clamp(std::round(number * scale), 0.0, 4e9));
    const std::uint32_t common = std::gcd(scaled, scale);
    std::string bytes = encode(scaled / common, type == Value::Type::uint16 ? 2 : 4);
    if (type == Value::Type::fraction)
        bytes += encode(scale / common, 4);
    values_[tag] = {type, 1, std::move(bytes)};
}

void Exif::erase_if(const std::function<bool(Tag, const Value&)>& unwanted) {
    std::erase_if(values_, [&](const auto& entry) { return unwanted(entry.first, entry.second); });
}

/// Lays out a block: each directory, then its long values, then the directories that it points to.
class Exif::BlockWriter {
public:
    explicit BlockWriter(const Exif& exif) : exif_(exif) {
        if (exif.has(maker_note) && exif.maker_note_offset_ != 0) {
            note_start_ = exif.maker_note_offset_;
            note_end_ = note_start_ + exif.values_.at(maker_note).bytes.size();
        }
        put(0, (exif.big_endian_ ? "MM" : "II") + exif.encode(42, 2));
        put(4, exif.encode(write_directory(Directory::main), 4));
    }

    std::string block;

private:
    [[nodiscard]] bool is_needed(Directory directory) const {
        const auto first = exif_.values_.lower_bound({directory, 0});
        return first != exif_.values_.end() && first->first.directory == directory;
    }

    std::uint32_t write_directory(Directory directory) {
        std::map<Tag, Value> entries;
        for (const auto& [tag, value] : exif_.values_)
            if (tag.directory == directory)
                entries[tag] = value;
        for (const std::uint16_t number : {0x8769, 0x8825, 0xA005})
            if (const auto child = child_directory({directory, number}); child && is_needed(*child))
                entries[{directory, number}] = {.type = Value::Type::uint32, .count = 1};

        const std::uint32_t offset = allocate(2 + entries.size() * entry_bytes + 4);
        std::string table = exif_.encode(entries.size(), 2);
        for (const auto& [tag, value] : entries)
            table += exif_.encode(tag.number, 2) + exif_.encode(static_cast<std::uint32_t>(value.type), 2) +
                     exif_.encode(value.count, 4) + write_value(tag, value);
        put(offset, table + exif_.encode(0, 4)); // No next directory, so no thumbnail.
        return offset;
    }

    /// Returns the four bytes that end its entry: the value itself, or where it is.
    std::string write_value(Tag tag, const Value& value) {
        if (const auto child = child_directory(tag))
            return exif_.encode(write_directory(*child), 4);
        if (value.bytes.size() <= 4)
            return value.bytes + std::string(4 - value.bytes.size(), '\0');
        const std::uint32_t offset =
            tag == maker_note && note_start_ != 0 ? note_start_ : allocate(value.bytes.size());
        put(offset, value.bytes);
        return exif_.encode(offset, 4);
    }

    /// Finds room at an even offset, clear of the maker's note.
    std::uint32_t allocate(std::size_t size) {
        if (free_ < note_end_ && free_ + size > note_start_)
            free_ = note_end_ + note_end_ % 2;
        const std::size_t offset = free_;
        free_ += size + size % 2;
        return offset;
    }

    void put(std::size_t offset, std::string_view bytes) {
        block.resize(std::max(block.size(), offset + bytes.size()));
        block.replace(offset, bytes.size(), bytes);
    }

    const Exif& exif_;
    std::size_t free_ = tiff_header_bytes;
    std::size_t note_start_ = 0;
    std::size_t note_end_ = 0;
};

std::string Exif::bytes() const {
    return empty() ? std::string() : BlockWriter(*this).block;
}

} // namespace pixelmill
