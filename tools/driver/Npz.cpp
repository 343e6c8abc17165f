//===- Npz.cpp - NumPy's archives of named arrays -------------------------===//

#include "tools/driver/Npz.h"

#include "lib/Support.h"

#include "absl/strings/strip.h"

#include <array>
#include <memory>
#include <zip.h>

using namespace relayout;

namespace {
using Source = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;
using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
} // namespace

static Source makeSource(std::string_view bytes) {
  return {zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr),
          zip_source_free};
}

static absl::StatusOr<Archive> open(const Source &source, int flags) {
  zip_error_t error;
  zip_error_init(&error);
  Archive archive(zip_open_from_source(source.get(), flags, &error),
                  zip_discard);
  absl::Status status =
      invalid("not a .npz file: ", zip_error_strerror(&error));
  zip_error_fini(&error);
  if (!archive)
    return status;
  zip_source_keep(source.get());
  return archive;
}

/// Appends pieces until `read` gives none. False if it fails.
template <typename Read>
static bool readAll(std::string &bytes, const Read &read) {
  std::array<char, 1 << 16> piece{};
  int64_t count = 0;
  while ((count = read(piece.data(), piece.size())) > 0)
    bytes.append(piece.data(), count);
  return count == 0;
}

absl::StatusOr<Npz> relayout::parseNpz(std::string_view contents) {
  absl::StatusOr<Archive> archive = open(makeSource(contents), ZIP_RDONLY);
  if (!archive.ok())
    return archive.status();
  zip_t *zip = archive->get();
  Npz arrays;
  for (int64_t i = 0; i < zip_get_num_entries(zip, 0); ++i) {
    std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
        zip_fopen_index(zip, i, 0), zip_fclose);
    if (!file)
      return invalid("cannot read the archive: ", zip_strerror(zip));
    std::string name(absl::StripSuffix(zip_get_name(zip, i, 0), ".npy"));
    if (!readAll(arrays[name], std::bind_front(zip_fread, file.get())))
      return invalid("array '", name, "': ", zip_file_strerror(file.get()));
  }
  return arrays;
}

absl::StatusOr<std::string> relayout::serializeNpz(const Npz &arrays) {
  Source whole = makeSource({});
  absl::StatusOr<Archive> archive = open(whole, ZIP_TRUNCATE);
  if (!archive.ok())
    return archive.status();
  zip_t *zip = archive->get();
  for (const auto &[name, bytes] : arrays) {
    Source part = makeSource(bytes);
    int64_t number = zip_file_add(zip, (name + ".npy").c_str(), part.get(), 0);
    if (number < 0)
      return invalid("array '", name, "': ", zip_strerror(zip));
    zip_source_keep(part.get());
    zip_set_file_compression(zip, number, ZIP_CM_STORE, 0);
  }
  if (zip_close(zip) != 0)
    return invalid("cannot make the archive: ", zip_strerror(zip));
  // Closing has freed it.
  [[maybe_unused]] zip_t *closed = archive->release();
  std::string contents;
  if (zip_source_open(whole.get()) != 0 ||
      !readAll(contents, std::bind_front(zip_source_read, whole.get())))
    return invalid("cannot read the archive back");
  return contents;
}
