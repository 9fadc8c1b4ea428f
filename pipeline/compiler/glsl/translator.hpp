// Goes through a shader's SPIR-V, and builds its `Code`. Vectors, matrices, arrays and structs become their
// numbers. Each group of functions below has a file of its own.
#pragma once

#include "compiler/glsl/module.hpp"
#include "compiler/glsl/positions.hpp"
#include "compiler/glsl/refusal.hpp"
#include "compiler/glsl_translation.hpp"

#include <functional>
#include <set>

namespace pixelmill::glsl {

/// `needed` has a bit for each component of the result that must be written. Throws Refusal.
Code translate(const Module& module, const GlslPass& pass, unsigned needed);

class Translator {
public:
    /// A phi, and which of its numbers.
    using PhiNumber = std::pair<Id, int>;

    /// Real phis are taken to hold whole numbers, as the counter in `for (float i = -2; i <= 2; i++)` does,
    /// unless `fractional` says otherwise. It gets those for which that turns out to be wrong.
    Translator(const Module& module, const GlslPass& pass, unsigned needed, std::set<PhiNumber>& fractional);

    /// Nothing if the code is wrong, since a phi was found to be fractional after it had been used.
    std::optional<Code> run() &&;

private:
    // translate_control.cpp

    struct Construct {
        enum class Kind { selection, loop, cases };

        Kind kind = Kind::selection;
        Id header = 0;
        Id merge = 0;
    };
    struct Definition {
        Values numbers;
        int scope = 0;
        bool repeated = false; ///< Its block was translated more than once.
    };

    /// Translates the way from one block to another, and all that follows in the current braces.
    void follow(Id from, Id to);
    /// Adds the statement for a jump that leaves the current braces, if it is one.
    bool leaves_to(Id target);
    /// Translates a block and the construct that it heads. Returns the block after them, or 0.
    Id run_construct(Id label);
    Id run_block(Id label);
    void run_cases(Id label, const Operation& selection);
    void assign_phis(Id from, Id to);
    int phi_variable(const Operation& phi, int number);
    void run_operation(const Operation& operation);
    const Values& get(Id id);

    // translate_memory.cpp

    /// Number `i` of what it points to is word `element + (number + i) * Root::elements` of its variable. In
    /// shared memory, the elements of arrays thus lie side by side for each of their numbers, so that
    /// neighbouring work items read neighbouring words. Other variables count as one element.
    struct Pointer {
        Id root = 0;
        Id type = 0; ///< That it points to.
        Value element = 0;
        Value number = 0;
        bool at_elements = false; ///< Its type is still one of the arrays around an element.
    };
    struct Root {
        Values fixed; ///< Of an input, a uniform block or a texture.
        int variable = -1;
        int elements = 1;
        int element_numbers = 1;
    };

    bool run_memory(const Operation& operation);
    Root& root(Id variable);
    Values built_in(std::uint32_t which);
    Value id(const char* name, int count = 0);
    Pointer pointer(Id id);
    Pointer part_of(Pointer whole, Value index);
    Value address(const Pointer& place, int number);
    Values load(const Pointer& place);
    void store(const Pointer& place, const Values& numbers);
    std::optional<Values> atomic(const Operation& operation);

    // translate_arithmetic.cpp

    std::optional<Values> constant(const Operation& operation);
    std::optional<Values> composite(const Operation& operation);
    std::optional<Values> arithmetic(const Operation& operation);
    std::optional<Values> matrix_product(const Operation& operation);
    /// Calls `work` with one number of each operand, for each number of the result.
    Values each(Id type, std::span<const Id> operands, const std::function<Value(const Values&)>& work);
    Value choose(const Values& among, Value index);
    Value dot(const Values& left, const Values& right);
    Value floor(Value value);
    Value fract(Value value);
    Value to_integer(Value value, bool is_signed);
    Value modulo(Value left, Value right);

    // translate_library.cpp: the functions of GLSL.std.450.

    std::optional<Values> library(const Operation& operation);
    std::optional<Values> geometry(std::uint32_t function, Id type, std::span<const Id> operands);
    std::optional<Values> packing(std::uint32_t function, const Values& operand);
    Value determinant(const Values& matrix);
    Value cofactor(const Values& matrix, int column, int row);

    // translate_textures.cpp

    std::optional<Values> texture(const Operation& operation);
    int texture_number(Id id);
    Value side(int texture, int axis);
    Values texel(int texture, Values place);
    Values sample(int texture, const Values& coordinates, const Values& offset);
    Values gather(int texture, const Values& coordinates, const Values& offsets, Value component);
    Values fetch(int texture, Values place, const Values& offset);
    Values offsets_of(std::span<const std::uint32_t> image_operands);
    void write_result(const Operation& operation);
    Value derivative(Value value, int axis);
    Value at_other_pixel(Value value, std::map<Value, Value>& replaced);

    const Module& module_;
    const GlslPass& pass_;
    unsigned needed_;
    std::set<PhiNumber>& fractional_;
    Code code_;
    Positions positions_{code_};
    int line_ = 0;

    std::vector<Construct> constructs_;
    std::map<Id, Definition> definitions_;
    std::map<PhiNumber, int> phis_;
    std::set<int> read_phis_;
    bool misjudged_ = false;
    std::map<Id, Root> roots_;
    std::map<Id, Pointer> pointers_;
    std::map<std::vector<std::uint32_t>, int> tables_;
    std::array<std::map<Value, Value>, 2> at_neighbour_; ///< For derivatives across and down.
};

} // namespace pixelmill::glsl
