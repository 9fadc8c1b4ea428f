#include "compiler/vectoriser/arithmetic.hpp"

namespace pixelmill::vectoriser {

Format format_of(const Type& scalar) {
    if (scalar.is_floating())
        return scalar.bytes == 8 ? Format::f64 : Format::f32;
    return scalar.bytes == 8 && !scalar.is_pointer() ? Format::i64 : Format::i32;
}

Value wrap(Builder& builder, Value value, const Type& type) {
    if (type.bytes >= 4)
        return value;
    const int spare_bits = 32 - 8 * type.bytes;
    if (!type.is_signed)
        return builder.binary_with(Op::bit_and, value, 0xffffffffU >> spare_bits);
    return builder.binary_with(Op::shift_right, builder.binary_with(Op::shift_left, value, spare_bits),
                               spare_bits);
}

Value is_not_zero(Builder& builder, Value value) {
    return builder.opposite(builder.binary_with(Op::equal, value, 0));
}

Value has_top_bit(Builder& builder, Value value, const Type& type) {
    const int spare_bits = type.is_signed ? 0 : std::max(32 - 8 * type.bytes, 0);
    return builder.binary_with(Op::less, builder.binary_with(Op::shift_left, value, spare_bits), 0);
}

Value from_truth(Builder& builder, Value truth, const Type& type) {
    return builder.cast(Op::convert, format_of(type.scalar()),
                        type.is_vector() ? truth : builder.binary_with(Op::bit_and, truth, 1));
}

Value convert(Builder& builder, Value value, const Type& from, const Type& to) {
    if (&from == &to)
        return value;
    if (to.kind == Type::Kind::boolean)
        return from_truth(builder, is_not_zero(builder, value), to);
    // A uchar or a ushort also fits an int, and conversions of ints are the faster ones.
    const Type& integer = from.is_floating() ? to : from;
    const bool is_unsigned = !integer.is_floating() && !integer.is_signed && integer.bytes >= 4;
    return wrap(builder, builder.cast(is_unsigned ? Op::convert_unsigned : Op::convert, format_of(to), value),
                to);
}

Value negate(Builder& builder, Value value) {
    const Format format = builder.format(value);
    const std::uint64_t minus_zero = std::uint64_t{1} << (is_wide(format) ? 63 : 31);
    return builder.binary(Op::subtract, builder.constant(format, is_float(format) ? minus_zero : 0), value);
}

bool is_comparison(std::string_view symbol) {
    return symbol == "==" || symbol == "!=" || symbol == "<" || symbol == ">" || symbol == "<=" ||
           symbol == ">=";
}

Value compare(Builder& builder, std::string_view symbol, Value left, Value right, bool is_unsigned) {
    if (symbol == "==")
        return builder.binary(Op::equal, left, right);
    if (symbol == "!=")
        return builder.opposite(builder.binary(Op::equal, left, right));
    if (symbol.front() == '>')
        std::swap(left, right);
    const bool is_strict = symbol.size() == 1;
    if (is_float(builder.format(left)))
        return builder.binary(is_strict ? Op::less : Op::at_most, left, right);
    const Op less = is_unsigned ? Op::less_unsigned : Op::less;
    return is_strict ? builder.binary(less, left, right)
                     : builder.opposite(builder.binary(less, right, left));
}

Value calculate(Builder& builder, std::string_view symbol, Value left, Value right, const Type& type) {
    // For signed and for unsigned operands.
    static const std::map<std::string_view, std::pair<Op, Op>> operations{
        {"+", {Op::add, Op::add}},
        {"-", {Op::subtract, Op::subtract}},
        {"*", {Op::multiply, Op::multiply}},
        {"/", {Op::divide, Op::divide_unsigned}},
        {"%", {Op::remainder, Op::remainder_unsigned}},
        {"&", {Op::bit_and, Op::bit_and}},
        {"|", {Op::bit_or, Op::bit_or}},
        {"^", {Op::bit_xor, Op::bit_xor}},
        {"<<", {Op::shift_left, Op::shift_left}},
        {">>", {Op::shift_right, Op::shift_right_unsigned}}};
    const auto [for_signed, for_unsigned] = operations.at(symbol);
    if (symbol == "<<" || symbol == ">>")
        right = builder.binary_with(Op::bit_and, right, 8 * type.bytes - 1);
    const Op op = type.is_signed || type.is_floating() ? for_signed : for_unsigned;
    return wrap(builder, builder.binary(op, left, right), type);
}

std::vector<Value> to_words(Builder& builder, const std::vector<Value>& numbers,
                            const std::vector<Leaf>& leaves) {
    std::vector<Value> words;
    for (std::size_t i = 0; i < leaves.size(); ++i) {
        const auto [offset, type] = leaves[i];
        if (type->is_pointer() || offset % std::min(type->bytes, 4) != 0)
            throw Obstacle{"it keeps a pointer or a packed struct in memory"};
        words.resize(std::max<std::size_t>(words.size(), (offset + type->bytes + 3) / 4), builder.integer(0));
        Value bits = builder.cast(Op::reinterpret, type->bytes == 8 ? Format::i64 : Format::i32, numbers[i]);
        if (type->bytes == 8) {
            words[offset / 4 + 1] = builder.cast(Op::convert, Format::i32,
                                                 builder.binary_with(Op::shift_right_unsigned, bits, 32));
            bits = builder.cast(Op::convert, Format::i32, bits);
        } else if (type->bytes < 4) {
            bits = builder.binary_with(Op::bit_and, bits, (1 << 8 * type->bytes) - 1);
            bits = builder.binary_with(Op::shift_left, bits, offset % 4 * 8);
        }
        words[offset / 4] = builder.binary(Op::bit_or, words[offset / 4], bits);
    }
    return words;
}

Value from_words(Builder& builder, const std::vector<Value>& words, Leaf leaf) {
    const Type& type = *leaf.type;
    if (type.is_pointer() || leaf.offset % std::min(type.bytes, 4) != 0)
        throw Obstacle{"it keeps a pointer or a packed struct in memory"};
    const auto word = [&](std::size_t n) { return n < words.size() ? words[n] : builder.integer(0); };
    Value bits = word(leaf.offset / 4);
    if (type.bytes == 8) {
        const Value low = builder.cast(Op::convert_unsigned, Format::i64, bits);
        const Value high = builder.cast(Op::convert_unsigned, Format::i64, word(leaf.offset / 4 + 1));
        bits = builder.binary(Op::bit_or, low, builder.binary_with(Op::shift_left, high, 32));
    } else {
        bits = wrap(builder, builder.binary_with(Op::shift_right_unsigned, bits, leaf.offset % 4 * 8), type);
    }
    return builder.cast(Op::reinterpret, format_of(type), bits);
}

} // namespace pixelmill::vectoriser
