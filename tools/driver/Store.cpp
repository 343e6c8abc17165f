//===- Store.cpp - The folder of the cache --------------------------------===//

#include "tools/driver/Store.h"

#include "lib/Support.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/xxhash.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace relayout;
using llvm::MemoryBuffer;
using llvm::StringRef;
namespace fs = std::filesystem;

static constexpr size_t kSealBytes = 3 * sizeof(uint64_t);

static std::string makeSeal(StringRef key, StringRef contents) {
  llvm::XXH128_hash_t hash =
      llvm::xxh3_128bits(llvm::arrayRefFromStringRef(contents));
  std::array words{llvm::xxh3_64bits(key), hash.low64, hash.high64};
  return {reinterpret_cast<const char *>(words.data()), kSealBytes};
}

static std::string readVariable(StringRef name) {
  return llvm::sys::Process::GetEnv(name).value_or("");
}

absl::StatusOr<Store> Store::open() {
  uint64_t mebibytes = 2048;
  if (std::string text = readVariable("RELAYOUT_CACHE_MIB");
      !text.empty() && StringRef(text).getAsInteger(10, mebibytes))
    return invalid("RELAYOUT_CACHE_MIB must be a whole number, not '", text,
                   "'");
  fs::path folder = readVariable("RELAYOUT_CACHE");
  if (folder.empty()) {
    folder = readVariable("XDG_CACHE_HOME");
    if (llvm::SmallString<128> home;
        folder.empty() && llvm::sys::path::home_directory(home))
      folder = fs::path(home.c_str()) / ".cache";
    if (folder.empty())
      return invalid("there is no home folder; set RELAYOUT_CACHE");
    folder /= "relayout/models";
  }
  return Store(folder, llvm::SaturatingMultiply<uint64_t>(mebibytes, 1 << 20));
}

absl::Status Store::refuse(std::error_code error) const {
  return error ? invalid("cannot write to ", folder.string(), ": ",
                         error.message(),
                         "; set RELAYOUT_CACHE to another folder")
               : absl::OkStatus();
}

std::unique_ptr<MemoryBuffer> Store::read(StringRef key) const {
  fs::path path = getPath(key, "so");
  auto file = MemoryBuffer::getFile(path.c_str(), /*IsText=*/false,
                                    /*RequiresNullTerminator=*/true,
                                    /*IsVolatile=*/true);
  if (!file || (*file)->getBufferSize() < kSealBytes ||
      !(*file)->getBuffer().ends_with(
          makeSeal(key, (*file)->getBuffer().drop_back(kSealBytes))))
    return nullptr;
  // This fails in a cache that is read-only, which is no reason to miss.
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return std::move(*file);
}

/// The key's scratch folder exists neither before nor after `work`.
std::error_code Store::lock(StringRef key, bool waits,
                            llvm::function_ref<void()> work) const {
  fs::path path = getPath(key, "lock"), scratch = getPath(key, "part");
  while (true) {
    int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
      return llvm::errnoAsErrorCode();
    llvm::scope_exit release([&] { close(file); });
    if (llvm::sys::RetryAfterSignal(-1, flock, file,
                                    LOCK_EX | (waits ? 0 : LOCK_NB)) < 0)
      return llvm::errnoAsErrorCode();
    // Its last holder removes a lock, so one that was waited for may be gone.
    llvm::sys::fs::file_status held, named;
    if (llvm::sys::fs::status(file, held) ||
        llvm::sys::fs::status(path.c_str(), named) ||
        !llvm::sys::fs::equivalent(held, named))
      continue;
    std::error_code ignored;
    fs::remove_all(scratch, ignored);
    work();
    fs::remove_all(scratch, ignored);
    fs::remove(path, ignored);
    return {};
  }
}

absl::Status
Store::reserve(StringRef key,
               llvm::function_ref<void(const std::string &)> work) const {
  std::error_code error = llvm::sys::fs::create_directories(
      folder.c_str(), /*IgnoreExisting=*/true, llvm::sys::fs::owner_all);
  if (error)
    return refuse(error);
  std::error_code unlocked = lock(key, /*waits=*/true, [&] {
    if (fs::create_directory(getPath(key, "part"), error))
      work(getPath(key, "part") / "library");
  });
  return refuse(unlocked ? unlocked : error);
}

absl::Status Store::add(StringRef key, const std::string &path) const {
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!file)
    return refuse(file.getError());
  std::error_code error;
  llvm::raw_fd_ostream stream(path, error, llvm::sys::fs::OF_Append);
  if (error)
    return refuse(error);
  stream << makeSeal(key, (*file)->getBuffer());
  stream.close();
  error = stream.error();
  stream.clear_error();
  if (!error)
    fs::rename(path, getPath(key, "so"), error);
  trim(getPath(key, "so"));
  return refuse(error);
}

/// Also removes what killed processes left. Others may hold a lock, or remove a
/// file meanwhile, so no failure is one.
void Store::trim(const fs::path &kept) const {
  constexpr uint64_t kLeastBytes = 4096;
  std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> files;
  uint64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::string name = entry->path().filename();
    auto [key, kind] = StringRef(name).split('.');
    // The folder may hold other files, which are not ours to remove.
    if (key.size() != kKeyLength || !llvm::all_of(key, llvm::isHexDigit))
      continue;
    if (kind == "lock" || kind == "part")
      std::ignore = lock(key, /*waits=*/false, [] {});
    std::error_code gone;
    uint64_t bytes = std::max(entry->file_size(gone), kLeastBytes);
    // Earlier releases kept a listing beside each library.
    if (!gone && (kind == "so" || kind == "json")) {
      files.emplace_back(entry->last_write_time(gone), bytes, entry->path());
      total += bytes;
    }
  }
  llvm::sort(files);
  for (const auto &[time, bytes, path] : files) {
    if (total <= limit || path == kept)
      continue;
    fs::remove(path, error);
    total -= bytes;
  }
}
