#pragma once

#include "core/trace/state/catalog.h"
#include "core/trace/state/state.h"

/// What things are called, alike in every view.
namespace loaderscope::inline views {

class RunIndex;

/// Identifies a finding for as long as its run lasts.
std::string keyOf(const Finding& finding);

/// Turns a clause, such as an Error's cause, into a sentence.
std::string asSentence(std::string clause);

/// "Pinned", or "Memory" for a space that was never declared.
std::string spaceName(const Catalog& catalog, SpaceId space);
/// "Default stream", "Stream 7" or "Stream 0x55d0c8a41e20"
std::string streamName(std::uint64_t stream);
/// "private pool (0, 1)"
std::string poolName(std::uint64_t privatePool);
/// "3.2 ms" or, where the run has no clock, "12 entries of the history".
std::string spanName(std::int64_t spanNs, bool hasClock);
/// "decode.cpp:42"
std::string placeName(const StackFrame& frame);
/// "Decode  decode.cpp:42"
std::string siteName(const Catalog& catalog, StackId stack);
/// "Batch 17", or "CustomDataset #3" for an object with no name of its own.
std::string objectName(const event::ObjectCreated& object);
/// Of the event that a NodeRecord begins with; null for an object.
const event::Allocated* allocationIn(const Event& creation);
/// An object's name, or "4 KiB buffer #7".
std::string nodeName(const RunIndex& run, NodeId node);
/// "copy of #3, made by map()"; empty for an object that was neither copied nor moved.
std::string originOf(const Catalog& catalog, const event::ObjectCreated& object, StackId stack);
/// "float32 [16, 3, 224, 224]"
std::string tensorName(const event::TensorDescribed& tensor);
/// "owns"
std::string_view verbFor(Relation relation);
/// A sentence without its full stop: "Worker 1 begins batch 17".
std::string describeEvent(const RunIndex& run, const Event& event);

}  // namespace loaderscope::inline views
