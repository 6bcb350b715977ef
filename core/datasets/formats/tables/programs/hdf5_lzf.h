#pragma once

namespace loaderscope::inline datasets {

/// Lets HDF5 read what h5py writes with compression="lzf", for which only h5py itself has the filter built in.
void registerLzfFilter();

}  // namespace loaderscope::inline datasets
