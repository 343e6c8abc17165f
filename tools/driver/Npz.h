//===- Npz.h - NumPy's archives of named arrays -----------------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_NPZ_H
#define RELAYOUT_TOOLS_DRIVER_NPZ_H

#include "absl/status/statusor.h"

#include <map>

namespace relayout {

/// The `.npy` file of each array, by its name.
using Npz = std::map<std::string, std::string>;

absl::StatusOr<Npz> parseNpz(std::string_view contents);
absl::StatusOr<std::string> serializeNpz(const Npz &arrays);

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_NPZ_H
