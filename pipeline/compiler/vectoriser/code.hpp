// The vectoriser's intermediate code. It describes ONE work item: calls are inlined, vectors and structs are
// split into their numbers, and each value is assigned once.
//
// Control flow is nested, as in WebAssembly:
//   block ... end     A jump to it goes to its end. The phis after the end have one operand for each jump.
//   loop ... end      It ends with the only jump to it, which goes back. The phis at its start have two
//   operands. branch ... end    The inside runs only if the operand is true.
// The inside of all three ends in a jump. A value that is made inside can be used outside only through a phi.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pixelmill::vectoriser {

/// Narrower integers are kept extended to 32 bits. A truth value is an i32 with all bits set, or none.
enum class Format { i32, i64, f32, f64 };

constexpr bool is_wide(Format format) {
    return format == Format::i64 || format == Format::f64;
}

constexpr bool is_float(Format format) {
    return format == Format::f32 || format == Format::f64;
}

/// An integer operation takes its operands as signed, unless its name says otherwise.
enum class Op {
    removed,
    constant,
    input,  ///< The OpenCL C expression `name`, which is the same for all lanes.
    column, ///< The global id in dimension 0.
    add,
    subtract,
    multiply,
    multiply_add,
    divide,
    divide_unsigned,
    remainder,
    remainder_unsigned,
    bit_and,
    bit_or,
    bit_xor,
    shift_left,
    shift_right,
    shift_right_unsigned,
    equal,
    less,
    less_unsigned,
    at_most, ///< For floats only.
    select,
    convert,
    convert_unsigned,
    reinterpret,
    call,        ///< Of the maths function `name`.
    word,        ///< Word `bits` of a load of 8 or 16 bytes.
    load,        ///< `bits` bytes from `memory` at a byte offset. With fewer than 4, the bits above them are
                 ///< undefined.
    array_load,  ///< The number at an index into `elements` of the private array `memory`.
    read_texel,  ///< Word `bits` of the image `memory` at x and y, which are clamped to its edges.
    store,       ///< The operands after the offset, each of `bits` bytes, one after the other.
    array_store, ///< The operand after the index. `bits` is an ArrayUpdate.
    write_texel, ///< The words after x and y. Nothing is written outside the image.
    atomic,      ///< The operation `name` of kernels/prelude/lane_atomics.cl, with an offset and an operand.
    phi,
    block,
    loop,
    branch,
    jump,
    end,
};

/// The position of the instruction that makes it.
using Value = int;

/// What a store does with the number that it finds. As in kernels/prelude/lane_arrays.cl.
enum class ArrayUpdate { replace, add_integers, add_floats };

/// The numbers of a private array that an access chooses among. In an array of vectors or structs, that is
/// one member of each element.
struct ArrayElements {
    int first = 0;
    int count = 0;
    int stride = 0;

    auto operator<=>(const ArrayElements&) const = default; // NOLINT(modernize-use-nullptr)
};

/// Up to this many, an index that differs between lanes is compared with each number's.
constexpr int most_array_choices = 32;

struct Instruction {
    Op op = Op::removed;
    Format format = Format::i32;
    std::vector<Value> operands;
    std::uint64_t bits = 0;
    std::string name;
    int memory = -1;
    int scope = -1; ///< The block, loop or branch that a jump, an end or a phi belongs to.
    ArrayElements elements;

    auto operator<=>(const Instruction&) const = default; // NOLINT(modernize-use-nullptr)
};

struct Memory {
    enum class Kind { buffer, image, table, array };

    Kind kind = Kind::buffer;
    std::string name;
    bool read_only = false;
    int element_bytes = 0;            ///< Of an image's texels, or of a private array's numbers.
    int count = 0;                    ///< Of a private array's numbers.
    Value declared_at = 0;            ///< Where a private array's life begins.
    std::vector<std::uint32_t> words; ///< The contents of a table in __constant memory.
};

struct Code {
    std::vector<Instruction> instructions;
    std::vector<Memory> memories;
};

constexpr bool writes(Op op) {
    return op >= Op::store && op <= Op::atomic;
}

/// Whether it calls a maths function that a CPU has no single instruction for.
bool is_long_call(const Instruction& instruction);

/// About how many machine instructions it takes.
int cost_of(const Instruction& instruction);

/// Whether running it does no harm for a work item that would not have reached it.
bool can_speculate(const Code& code, Value value);

/// The values `start + step * n`, for any whole n.
struct Progression {
    std::int64_t step = 1;
    std::int64_t start = 0;
};

/// One that includes every value which a byte offset can have.
Progression progression_of(const Code& code, Value offset, int depth = 4);

/// For each instruction, whether another has it as an operand.
std::vector<bool> find_operands(const Code& code);

/// Turns instructions whose results are not needed into `removed`.
void remove_unused(Code& code);

} // namespace pixelmill::vectoriser
