#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace pixelmill {

/// The tags that describe a photo, from an EXIF block or a TIFF file, which share one structure.
///
/// Only the descriptive tags of the first picture are read, and `bytes` writes a new block from them. So a
/// thumbnail, and any bytes that no tag accounts for, cannot get from a file into its output.
class Exif {
public:
    enum class Directory { main, photo, gps, interoperability };

    struct Tag {
        Directory directory = Directory::main;
        std::uint16_t number = 0;
        auto operator<=>(const Tag&) const = default; // NOLINT(modernize-use-nullptr): a false alarm
    };
    static constexpr Tag orientation{Directory::main, 0x0112};
    static constexpr Tag x_resolution{Directory::main, 0x011A};
    static constexpr Tag y_resolution{Directory::main, 0x011B};
    static constexpr Tag resolution_unit{Directory::main, 0x0128};
    static constexpr Tag maker_note{Directory::photo, 0x927C};
    static constexpr Tag width{Directory::photo, 0xA002};
    static constexpr Tag height{Directory::photo, 0xA003};

    struct Value {
        enum class Type { text = 2, uint16 = 3, uint32 = 4, fraction = 5 }; ///< Others pass through.
        Type type{};
        std::uint32_t count = 0;
        std::string bytes; ///< In the block's byte order.
    };

    Exif() = default;
    /// Reads as much as is intact.
    explicit Exif(std::string_view block);

    [[nodiscard]] bool empty() const { return values_.empty(); }
    [[nodiscard]] bool has(Tag tag) const { return values_.contains(tag); }
    [[nodiscard]] bool big_endian() const { return big_endian_; }
    [[nodiscard]] std::optional<double> number(Tag tag) const;
    [[nodiscard]] std::optional<std::string> text(Tag tag) const;
    /// Where a directory began in the block that was read; 0 if it had none.
    [[nodiscard]] std::uint32_t offset_of(Directory directory) const;

    void set(Tag tag, Value::Type type, double number);
    void erase_if(const std::function<bool(Tag, const Value&)>& unwanted);

    /// A block that begins with a TIFF header. Empty if there are no tags.
    [[nodiscard]] std::string bytes() const;

private:
    class BlockWriter;

    void read_directory(std::string_view block, Directory directory, std::uint32_t offset);
    [[nodiscard]] std::uint32_t decode(std::string_view bytes) const;
    [[nodiscard]] std::string encode(std::uint32_t number, std::size_t size) const;

    bool big_endian_ = false;
    std::map<Tag, Value> values_;
    std::array<std::uint32_t, 4> directory_offsets_{};
    /// Many makers' notes hold offsets from the start of the block, so the note is written where it was.
    std::uint32_t maker_note_offset_ = 0;
};

} // namespace pixelmill
