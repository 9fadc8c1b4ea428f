// A shader as a list of OpenCL C statements on single numbers, each of which is assigned once. It is built
// first and written later, so that what no result needs can be left out.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace pixelmill::glsl {

/// `float` and `uint`. Signed integers and truth values are words too, so that no overflow is undefined.
enum class Type { real, word };

enum class Op {
    // These have no place in the code, and can be used anywhere.
    constant,
    argument, ///< Of the kernel.
    size,     ///< An argument that is a width or a height.
    id,       ///< Of the work item or its group.
    // These depend on their operands alone.
    add,
    subtract,
    multiply,
    divide,
    negate,
    to_real,
    floor,
    texel, ///< Component `bits` of the texture `memory`.
    formula,
    // These happen in order.
    load,      ///< From the variable `memory`.
    store,     ///< To the variable `memory`. It is needed only if that is read.
    atomic,    ///< On the variable `memory`.
    statement, ///< A store to the result, or control flow.
    barrier,
};

/// The position of the instruction that makes it.
using Value = int;
using Values = std::vector<Value>;

struct Instruction {
    Op op = Op::formula;
    Type type = Type::real;
    std::string pattern; ///< OpenCL C, with {0} for the first operand, and so on.
    Values operands;
    std::uint32_t bits = 0; ///< Of a constant. For an id, its highest value, or 0 if that is not known.
    int memory = -1;
    int scope = 0;

    auto operator<=>(const Instruction&) const = default; // NOLINT(modernize-use-nullptr)
};

struct Variable {
    enum class Kind {
        number, ///< For a value that depends on the way that control has taken.
        array,
        shared,
        table, ///< Of constants.
    };

    Kind kind = Kind::number;
    Type type = Type::word; ///< Only a number may be real.
    int count = 1;
    std::vector<std::uint32_t> words; ///< Of a table.
    bool whole = false;               ///< It is real, and holds only whole numbers.
};

class Code {
public:
    [[nodiscard]] const Instruction& operator[](Value value) const { return instructions_[value]; }
    [[nodiscard]] Value size() const { return static_cast<Value>(instructions_.size()); }

    std::vector<Variable> variables;
    int add_variable(Variable variable);
    static std::string variable_name(int variable) { return "variable" + std::to_string(variable); }

    Value constant(Type type, std::uint32_t bits);
    Value real(double number);
    Value word(std::int64_t number) { return constant(Type::word, static_cast<std::uint32_t>(number)); }
    /// The number of a constant. A word counts as signed.
    [[nodiscard]] std::optional<double> known(Value value) const;
    /// No less than the highest value that a word can have.
    [[nodiscard]] std::uint64_t highest(Value value, int depth = 6) const;

    // These take either type, and work out constants.
    Value add(Value left, Value right);
    Value subtract(Value left, Value right);
    Value multiply(Value left, Value right);
    Value negate(Value value);
    Value reinterpret(Type type, Value value);
    Value select(Value condition, Value yes, Value no);

    Value divide(Value left, Value right);
    Value floor(Value value);
    Value to_real(Value value, bool is_signed = true);
    Value formula(Type type, std::string pattern, Values operands);

    /// Returns an equal instruction instead, if it depends on its operands alone and there is one in scope.
    Value append(Instruction instruction);
    void statement(std::string pattern, Values operands = {});

    /// Adds the statement and a brace.
    void open(const std::string& pattern, Values operands = {});
    void close();
    [[nodiscard]] int scope() const { return scopes_.back(); }
    /// Whether the scope's closing brace comes before this position.
    [[nodiscard]] bool has_ended(int scope, Value position) const { return ends_[scope] < position; }

private:
    Value arithmetic(Op op, char sign, Value left, Value right);

    std::vector<Instruction> instructions_;
    std::map<Instruction, Value> reusable_;
    std::vector<int> scopes_{0};
    std::vector<Value> ends_{INT32_MAX};
};

} // namespace pixelmill::glsl
