#pragma once

#include "core/base/shape.h"
#include "core/trace/events/declaration.h"

/// Events about objects, what they hold, and how tensors lie in their blocks.
namespace loaderscope::inline trace {

enum class Role : std::uint8_t { Owner = LS_ROLE_OWNER, Tensor = LS_ROLE_TENSOR, View = LS_ROLE_VIEW };
enum class Origin : std::uint8_t { New = LS_ORIGIN_NEW, Copy = LS_ORIGIN_COPY, Move = LS_ORIGIN_MOVE };

/// All but Borrows keep their target alive. Aliases is a slice of a buffer that the holder's own batch made.
enum class Relation : std::uint8_t { Owns = LS_OWNS, Shares = LS_SHARES, Borrows = LS_BORROWS, Aliases = LS_ALIASES };

enum class Collation : std::uint8_t {
    None = LS_COLLATION_NONE,
    Stack = LS_COLLATION_STACK,
    Pad = LS_COLLATION_PAD,
    List = LS_COLLATION_LIST,
};

/// Where one slot of a batch lies.
struct SamplePlacement {
    NodeId block{};
    std::uint64_t offsetBytes = 0;
    Shape extent;                 ///< Before padding.
    std::uint64_t dataBytes = 0;  ///< Of `extent`.
    std::uint64_t slotBytes = 0;  ///< With padding.
    Relation relation = Relation::Aliases;
    Shape strides;  ///< Of a tensor of its own. Empty if it is in C order.
    LOADERSCOPE_FIELDS(block, offsetBytes, extent, dataBytes, slotBytes, relation, strides)
};

namespace event {

struct ObjectCreated {
    static constexpr EventDeclaration declaration{.number = 64, .proves = Evidence::Ownership};
    NodeId object{};
    Role role = Role::Owner;
    std::string type;  ///< "Batch", "CustomDataset". Objects of one type fold together.
    std::string name;  ///< "Batch 17", "image"; may be empty.
    Origin origin = Origin::New;
    NodeId source{};  ///< What it was copied or moved from.
    BatchId batch{};
    bool inferred = false;  ///< Guessed from a constructor or destructor on a stack.
    /// It is older than this event: a search of the program's references came upon it. It is destroyed when that
    /// search is out of date, and `name` is an expression: "trainer.history[3]".
    bool isFound = false;
    std::string remark;  ///< "list of 40, a variable of train()"
    LOADERSCOPE_FIELDS(object, role, type, name, origin, source, batch, inferred, isFound, remark)
};

/// Ends every link that the object holds.
struct ObjectDestroyed {
    static constexpr EventDeclaration declaration{65};
    NodeId object{};
    LOADERSCOPE_FIELDS(object)
};

/// `holder` is an object, `target` an object or a block. Linking the same pair again changes the relation.
struct Linked {
    static constexpr EventDeclaration declaration{66};
    NodeId holder{};
    NodeId target{};
    Relation relation = Relation::Owns;
    bool inferred = false;
    LOADERSCOPE_FIELDS(holder, target, relation, inferred)
};

struct Unlinked {
    static constexpr EventDeclaration declaration{67};
    NodeId holder{};
    NodeId target{};
    LOADERSCOPE_FIELDS(holder, target)
};

/// Replaces the object's earlier description. With `batch` and `field` it is that field of the batch; a field is
/// described again after each copy (pinning, transfer), and the newest description stands. It implies no links.
struct TensorDescribed {
    static constexpr EventDeclaration declaration{.number = 68, .proves = Evidence::Layouts};
    NodeId object{};
    BatchId batch{};
    std::string field;
    DType dtype = DType::None;
    Shape shape;         ///< With the batch axis. A list has only that axis.
    Shape strides;       ///< In elements; empty where the samples do not form one array.
    std::string layout;  ///< Of one sample: "HWC".
    Collation collation = Collation::None;
    bool contiguous = true;
    NodeId block{};  ///< None where the samples lie in several.
    std::uint64_t offsetBytes = 0;
    std::vector<SamplePlacement> samples;  ///< By slot.
    std::string device;                    ///< As its library names it: "cpu", "gpu:0". Empty where it does not say.
    LOADERSCOPE_FIELDS(object, batch, field, dtype, shape, strides, layout, collation, contiguous, block, offsetBytes,
                       samples, device)
};

/// A binding has acquired a native handle, or one more reference to it. `object` stands for that until it is disposed.
struct HandleCreated {
    static constexpr EventDeclaration declaration{120};
    std::string type;
    std::uint64_t value = 0;
    NodeId object{};
    LOADERSCOPE_FIELDS(type, value, object)
};

struct HandleDisposed {
    static constexpr EventDeclaration declaration{121};
    std::string type;
    std::uint64_t value = 0;
    NodeId object{};  ///< None if the process has no such handle, or no longer.
    LOADERSCOPE_FIELDS(type, value, object)
};

}  // namespace event
}  // namespace loaderscope::inline trace
