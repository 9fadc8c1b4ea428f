// The syntax tree that the front end hands to the rest of the vectoriser. It is Clang's, with types resolved
// and every conversion explicit, but much smaller, so that only one file needs Clang's headers.
#pragma once

#include "compiler/lane_kernel.hpp"

#include <cstdint>
#include <deque>
#include <optional>

namespace pixelmill::vectoriser {

struct Type;

/// One number or pointer inside a value.
struct Leaf {
    int offset = 0; ///< In bytes.
    const Type* type = nullptr;
};

/// Equal types have equal addresses.
struct Type {
    enum class Kind { unsupported, nothing, boolean, integer, floating, pointer, vector, array, record };

    Kind kind = Kind::unsupported;
    std::string name;
    int bytes = 0;
    bool is_signed = false;
    const Type* element = nullptr; ///< Of a vector or an array, or what a pointer points to.
    std::vector<Leaf> leaves;

    [[nodiscard]] bool is_vector() const { return kind == Kind::vector; }
    [[nodiscard]] bool is_floating() const { return kind == Kind::floating; }
    [[nodiscard]] bool is_pointer() const { return kind == Kind::pointer; }
    /// The type of a vector's components, or else the type itself.
    [[nodiscard]] const Type& scalar() const { return is_vector() ? *element : *this; }
};

struct Variable;
struct Function;

struct Expression {
    enum class Kind {
        unsupported, ///< `text` says what it is. It is an obstacle only if a kernel reaches it.
        constant,    ///< `bits`.
        variable,
        dereference,
        member,    ///< At the offset `bits`.
        swizzle,   ///< `components` of a vector.
        component, ///< vector[index]
        address,   ///< Of its operand, or of an array's first element.
        convert,
        reinterpret,
        unary,  ///< The operator is `text`.
        binary, ///< The operator is `text`.
        conditional,
        assign,
        update,       ///< `a += b` or `++a`, with the operator "+" in `text`, computed as `computation`.
        update_after, ///< `a++`.
        call,         ///< Of `function`, or else of the built-in function that `text` names.
        list,         ///< The leaves of all operands in order, and zeros for the rest.
    };

    Kind kind = Kind::unsupported;
    const Type* type = nullptr;
    int line = 0; ///< 0 in a prelude.
    std::string text;
    std::vector<Expression> operands;
    std::uint64_t bits = 0;
    std::vector<int> components;
    const Type* computation = nullptr;
    const Variable* variable = nullptr;
    const Function* function = nullptr;
};

struct Variable {
    std::string name;
    const Type* type = nullptr;
    bool is_constant_memory = false;
    std::optional<Expression> initialiser;
};

struct Statement {
    enum class Kind {
        expression,
        declaration,
        sequence,   ///< `body`, with a scope of its own.
        branch,     ///< `if (expression) body[0] else body[1]`
        loop,       ///< `for (; expression; body[1]) body[0]`
        do_loop,    ///< `do body[0] while (expression)`
        selection,  ///< `switch (expression) { body }`
        case_label, ///< Only directly in a selection. Without an expression, it is `default`.
        leave,      ///< `break`
        next,       ///< `continue`
        finish,     ///< `return`
    };

    Kind kind = Kind::sequence;
    int line = 0;
    std::optional<Expression> expression;
    std::vector<Statement> body;
    const Variable* variable = nullptr;
};

struct Function {
    std::string name;
    const Type* result = nullptr;
    std::vector<const Variable*> parameters;
    Statement body;
    int line = 0;
    std::optional<LaneKernel> kernel; ///< For a `__kernel`: its arguments and its work-group.
};

/// Owns everything that the tree points to.
struct SyntaxTree {
    std::deque<Type> types;
    std::deque<Variable> variables;
    std::deque<Function> functions;
};

/// Thrown for what the vectoriser cannot handle. The kernel then runs one work item at a time.
struct Obstacle {
    std::string reason; ///< Reads on from "not vectorised: ".
    int line = 0;
};

} // namespace pixelmill::vectoriser
