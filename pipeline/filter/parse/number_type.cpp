#include "filter/parse/number_type.hpp"

#include "core/error.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>

namespace pixelmill {
namespace {

static_assert(std::endian::native == std::endian::little, "narrow integers are the first bytes of wide ones");

std::uint64_t bit_pattern(const NumberType& type, double number) {
    using Kind = NumberType::Kind;
    if (type.kind == Kind::floating) {
        if (type.scalar_bytes == sizeof(double))
            return std::bit_cast<std::uint64_t>(number);
        if (std::abs(number) > std::numeric_limits<float>::max())
            throw UsageError("{} is too large for a float", number);
        return std::bit_cast<std::uint32_t>(static_cast<float>(number));
    }

    const bool is_signed = type.kind == Kind::signed_integer;
    const double end = std::ldexp(1, 8 * type.scalar_bytes - (is_signed ? 1 : 0));
    const double low = is_signed ? -end : 0;
    if (number != std::floor(number) || number < low || number >= end)
        throw UsageError("{} is not a whole number from {:.0f} to {:.0f}", number, low, end - 1);
    return is_signed ? static_cast<std::int64_t>(number) : static_cast<std::uint64_t>(number);
}

double number_in(const NumberType& type, std::uint64_t pattern) {
    if (type.kind == NumberType::Kind::floating)
        return type.scalar_bytes == sizeof(double)
                   ? std::bit_cast<double>(pattern)
                   : std::bit_cast<float>(static_cast<std::uint32_t>(pattern));
    if (type.kind == NumberType::Kind::unsigned_integer)
        return static_cast<double>(pattern);
    const int unused_bits = 64 - 8 * type.scalar_bytes;
    return static_cast<double>(static_cast<std::int64_t>(pattern << unused_bits) >> unused_bits);
}

} // namespace

std::optional<NumberType> NumberType::named(std::string_view name) {
    static const std::map<std::string_view, NumberType> scalars{
        {"float", {Kind::floating, 4}},       {"double", {Kind::floating, 8}},
        {"char", {Kind::signed_integer, 1}},  {"uchar", {Kind::unsigned_integer, 1}},
        {"short", {Kind::signed_integer, 2}}, {"ushort", {Kind::unsigned_integer, 2}},
        {"int", {Kind::signed_integer, 4}},   {"uint", {Kind::unsigned_integer, 4}},
        {"long", {Kind::signed_integer, 8}},  {"ulong", {Kind::unsigned_integer, 8}}};
    static const std::map<std::string_view, int> lengths{{"", 1},  {"2", 2}, {"3", 3},
                                                         {"4", 4}, {"8", 8}, {"16", 16}};

    const std::size_t digits = std::min(name.find_first_of("0123456789"), name.size());
    const auto scalar = scalars.find(name.substr(0, digits));
    const auto length = lengths.find(name.substr(digits));
    if (scalar == scalars.end() || length == lengths.end())
        return std::nullopt;
    return NumberType{scalar->second.kind, scalar->second.scalar_bytes, length->second};
}

Bytes NumberType::encode(std::span<const double> numbers) const {
    if (numbers.size() % length != 0)
        throw UsageError("{} numbers do not fill vectors of {}", numbers.size(), length);
    Bytes encoded(numbers.size() / length * bytes());
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        const std::uint64_t pattern = bit_pattern(*this, numbers[i]);
        std::memcpy(&encoded[i / length * bytes() + i % length * scalar_bytes], &pattern, scalar_bytes);
    }
    return encoded;
}

Numbers NumberType::decode(std::span<const std::uint8_t> encoded) const {
    Numbers numbers(encoded.size() / bytes() * length);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        std::uint64_t pattern = 0;
        std::memcpy(&pattern, &encoded[i / length * bytes() + i % length * scalar_bytes], scalar_bytes);
        numbers[i] = number_in(*this, pattern);
    }
    return numbers;
}

} // namespace pixelmill
