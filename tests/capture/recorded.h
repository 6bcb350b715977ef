#pragma once

#include "core/findings/rule_set.h"
#include "core/sources/record/recorder.h"
#include "core/trace/events/event.h"
#include "core/trace/file/trace_writer.h"
#include "tests/support/suite.h"

namespace loaderscope::test {

/// What a trace holds so far.
struct Recorded {
    explicit Recorded(const TraceWriter& writer);

    template <class Kind> std::vector<Kind> all() const {
        std::vector<Kind> found;
        for (const Event& event : events) {
            if (const Kind* kind = event.as<Kind>()) found.push_back(*kind);
        }
        return found;
    }

    std::vector<Event> events;
    RuleSet rules;
    bool complete = false;
};

/// One of scenarios.cpp's.
RecordedProgram scenario(const std::string& name);
/// Throws if the scenario exits with a status other than 0.
Recorded recordScenario(const std::string& name);

}  // namespace loaderscope::test
