#pragma once

#include <string>

namespace loaderscope::test {

/// The pickle of a small snapshot, which starts mid-run.
///
/// GPU 0 has a block from train.py:10 in a private pool. On GPU 1, stream 7 maps 100 MiB of an expandable segment for
/// blocks of 20, 60 and 20 MiB from lines 20, 21 and 22. The middle one is freed late, its pages are unmapped and
/// mapped again for line 23, and then a request for 30 MiB from line 24 fails.
std::string madeSnapshot(bool hasTimes = true);

/// Blocks of 1 MiB come and go one at a time, 20 µs apart. Only the one numbered `largest` has 16 MiB.
std::string longSnapshot(int blocks, int largest);

}  // namespace loaderscope::test
