// OpenCL C's operations on single numbers, as intermediate code.
#pragma once

#include "compiler/vectoriser/builder.hpp"
#include "compiler/vectoriser/syntax.hpp"

#include <string_view>

namespace pixelmill::vectoriser {

/// A pointer is kept as an offset of 32 bits into the object that it points to.
Format format_of(const Type& scalar);

/// Cuts a 32-bit result down to a char or a short, and extends it again.
Value wrap(Builder& builder, Value value, const Type& type);
Value is_not_zero(Builder& builder, Value value);
Value has_top_bit(Builder& builder, Value value, const Type& type);
/// A truth value as a number of `type`: 1 in a scalar, and -1 in a vector's component.
Value from_truth(Builder& builder, Value truth, const Type& type);
Value convert(Builder& builder, Value value, const Type& from, const Type& to);
Value negate(Builder& builder, Value value);

bool is_comparison(std::string_view symbol);
/// Gives a truth value.
Value compare(Builder& builder, std::string_view symbol, Value left, Value right, bool is_unsigned);
Value calculate(Builder& builder, std::string_view symbol, Value left, Value right, const Type& type);

/// The 32-bit words that hold these numbers in memory. Bytes that none of them covers are zero.
std::vector<Value> to_words(Builder& builder, const std::vector<Value>& numbers,
                            const std::vector<Leaf>& leaves);
/// The number at `leaf` in such words.
Value from_words(Builder& builder, const std::vector<Value>& words, Leaf leaf);

} // namespace pixelmill::vectoriser
