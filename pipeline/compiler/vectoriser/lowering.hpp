// Turns a kernel's syntax tree into intermediate code, by running it on values that stand for instructions.
// What is constant is thereby worked out at once: branches on it vanish, and short loops are unrolled.
#pragma once

#include "compiler/vectoriser/arithmetic.hpp"

#include <functional>
#include <set>

namespace pixelmill::vectoriser {

/// Throws Obstacle. The kernel's pointer arguments become memories named "argumentN", and its other arguments
/// inputs of the same name. No loop is unrolled beyond the cost `unroll_limit`.
Code lower(const SyntaxTree& tree, const Function& kernel, int unroll_limit);

/// The state of `lower`. Its functions are in lower_*.cpp, by subject.
class Lowering {
public:
    /// Thrown when an array turns out to be indexed at run time. Lowering then starts again, with it in
    /// memory.
    struct NeedsMemory {
        const Variable* variable;
    };

    Lowering(const SyntaxTree& tree, const std::set<const Variable*>& in_memory, int unroll_limit);
    Code lower_kernel(const Function& kernel);
    /// The user's line that is being lowered.
    [[nodiscard]] int line() const { return line_; }

private:
    static constexpr int no_object = -1;

    /// One number, or a pointer as an offset into one of `objects_`.
    struct Scalar {
        Value value = 0;
        int object = no_object;
        bool operator==(const Scalar&) const = default;
    };
    /// One for each leaf of a type.
    using Scalars = std::vector<Scalar>;

    /// What a pointer can point into: some of `slots_`, or a memory.
    struct Object {
        const Type* type = nullptr;
        const Variable* variable = nullptr;
        int first_slot = -1;
        int memory = -1;
    };

    /// What an lvalue stands for.
    struct Place {
        Scalar pointer;
        std::vector<Leaf> leaves;
        int bytes = 0; ///< How many may be read from the pointer on.
    };

    /// An open block, and the values of the variables at each jump to it.
    struct Label {
        Value block = 0;
        std::size_t slots = 0;
        std::vector<std::pair<Value, Scalars>> arrivals;
    };

    struct Frame {
        const Function* function = nullptr;
        std::map<const Variable*, int> objects;
        int result = no_object;
        std::size_t finish = 0;                 ///< The label of `return`,
        std::vector<std::size_t> leaves, nexts; ///< and those of `break` and `continue`.
    };

    // lower_control.cpp
    std::size_t open_label();
    void jump(std::size_t label);
    void jump_if(Value condition, std::size_t label);
    void close_label();
    void roll_back(Value start, const Scalars& slots);
    /// Runs one of two arms, and merges the variables afterwards.
    void branch(Value condition, const std::function<void()>& yes, const std::function<void()>& no);
    void select_between(Value condition, const Label& label);

    // lower_statements.cpp
    void run(const Statement& statement);
    void run_loop(const Statement& loop);
    /// Returns whether the loop's condition was constant.
    bool run_round(const Statement& loop);
    bool try_unrolling(const Statement& loop);
    void run_rolled(const Statement& loop);
    void run_selection(const Statement& selection);
    Scalars call(const Function& function, const std::vector<Scalars>& arguments);
    void note_progress(int line);

    // lower_expressions.cpp
    Scalars evaluate(const Expression& expression);
    Value condition(const Expression& expression);
    Scalars converted(const Scalars& value, const Type& from, const Type& to);
    Scalars reinterpreted(const Scalars& value, const Type& from, const Type& to);
    Scalars unary(const Expression& expression);
    Scalars binary(const Expression& expression);
    Scalars logical(const Expression& expression);
    Scalars conditional(const Expression& expression);
    Scalars update(const Expression& expression);
    Scalars combine(const std::string& symbol, const Scalars& left, const Scalars& right, const Type& type);
    /// The components of the first factor, and then those of the second.
    Scalars factors_of(const Expression& product);
    Scalars multiply_add(const Scalars& factors, const Scalars& addend, bool negate_product);
    Scalar advanced(Scalar pointer, const Type& pointer_type, Value count);
    Scalars chosen(Value condition, const Type& type, const std::function<Scalars()>& yes,
                   const std::function<Scalars()>& no);

    // lower_memory.cpp
    Scalars zeros(const Type& type);
    int add_object(const Type& type, const Variable* variable, const Scalars& initial);
    int add_memory(Memory memory, const Type* type = nullptr);
    void declare(const Variable& variable, const std::optional<Scalars>& initial);
    int table_of(const Type& type, const Scalars& contents);
    Place whole(int object);
    Place place(const Expression& expression);
    [[nodiscard]] const Object& object_of(Scalar pointer) const;
    std::size_t slot_of(const Place& place, Leaf leaf);
    Scalars read(const Place& place);
    Value load(int memory, Value offset, int bytes);
    /// A load or store of the number at a byte offset into a private array.
    Instruction array_access(Op op, int memory, Value offset);
    /// Adds to a place in a private array, if it is one. That is faster than a read and a write.
    bool add_in_array(const Place& place, const Scalars& addend);
    Scalars read_memory(int memory, const Place& place);
    void write(const Place& place, const Scalars& value);
    void write_memory(int memory, const Place& place, const std::vector<Value>& numbers);

    // lower_builtins.cpp
    using Arguments = std::vector<Scalars>;
    Scalars call(const Expression& call);
    std::optional<Scalars> image_call(const Expression& call, const Arguments& arguments);
    std::optional<Scalars> work_item_call(const Expression& call, const Arguments& arguments);
    std::optional<Scalars> atomic_call(const Expression& call, const Arguments& arguments);
    std::optional<Scalars> vector_call(const Expression& call, const Arguments& arguments);
    std::optional<Scalars> library_call(const Expression& call, const Arguments& arguments);
    std::optional<Scalars> maths_call(const Expression& call, const Arguments& arguments);
    Scalars conversion_call(const Expression& call, const Scalars& argument);

    std::multimap<std::string, const Function*> library_;
    const std::set<const Variable*>& in_memory_;
    int unroll_limit_;

    Builder builder_;
    Scalars slots_; ///< The present values of all variables that are in scope.
    std::deque<Object> objects_;
    std::map<const Variable*, int> constants_; ///< The objects of variables in __constant memory.
    std::deque<Label> labels_;
    std::deque<Frame> frames_;
    bool reachable_ = true;
    int line_ = 0;
    int steps_ = 0;
};

} // namespace pixelmill::vectoriser
