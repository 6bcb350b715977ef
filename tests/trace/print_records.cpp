/// Writes a trace's events to the standard output as plain records, for the tests in Python to read.

#include "core/trace/events/codec.h"
#include "core/trace/events/event.h"
#include "core/trace/file/trace_reader.h"

#include <cstdio>

int main(int count, char** words) {
    using namespace loaderscope;
    if (count != 2) return 2;
    Result<TraceReader> trace = TraceReader::open(words[1]);
    std::string records;
    if (!trace || !trace->forEach(0, trace->eventCount(), [&](const Event& event) { encodeRecord(event, records); }))
        return 1;
    return std::fwrite(records.data(), 1, records.size(), stdout) == records.size() ? 0 : 1;
}
