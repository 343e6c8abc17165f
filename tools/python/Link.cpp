//===- Link.cpp - The wheel's stand-in for a C compiler -------------------===//
//
// `relayout compile` links by calling a C compiler, which a machine that has
// installed the wheel may lack. This takes the same arguments, and hands them
// to the LLD beside it.
//
//===----------------------------------------------------------------------===//

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <link.h>
#include <sstream>
#include <unistd.h>
#include <vector>

namespace fs = std::filesystem;

/// Those that this process runs on, as such a machine has no others.
static std::vector<std::string> findCLibraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info *object, size_t, void *list) {
        auto &found = *static_cast<std::vector<std::string> *>(list);
        fs::path path = object->dlpi_name;
        if (path.filename() == "libc.so.6")
          found.insert(found.end(), {path.parent_path() / "libm.so.6", path});
        else if (path.filename().string().starts_with("ld-linux"))
          found.push_back(path);
        return 0;
      },
      &paths);
  return paths;
}

static int readMachine(const fs::path &path) {
  Elf64_Ehdr header{};
  std::ifstream(path).read(reinterpret_cast<char *>(&header), sizeof(header));
  return header.e_machine;
}

int main(int argc, char **argv) {
  std::error_code error;
  fs::path bundle =
      fs::read_symlink("/proc/self/exe", error).parent_path().parent_path();
  std::vector<std::string> words;
  for (std::string word : std::vector<std::string>(argv + 1, argv + argc)) {
    if (word.starts_with("-Wl,"))
      for (std::istringstream list(word.substr(4));
           std::getline(list, word, ',');)
        words.push_back(word);
    else if (word != "-pthread" && word != "-ldl" && word != "-lm")
      words.push_back(word);
  }

  if (std::ranges::count(words, "-shared") > 0) {
    fs::path begin = bundle / "lib/crtbeginS.o";
    if (readMachine(begin) != readMachine(words.front())) {
      std::cerr << "the Python package has the C library only for this "
                   "processor; use --emit=object, or a relayout that is built "
                   "from source\n";
      return 1;
    }
    // With the weights last, they need not pass through the linker.
    words.insert(words.begin(),
                 {"--eh-frame-hdr", "-zlrodata-after-bss", begin});
    words.insert(words.end(), {bundle / "lib/libc_nonshared.a", "--as-needed"});
    std::ranges::copy(findCLibraries(), std::back_inserter(words));
    words.push_back(bundle / "lib/crtendS.o");
  }

  words.insert(words.begin(), bundle / "bin/ld.lld");
  std::vector<char *> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(),
                         [](std::string &word) { return word.data(); });
  execv(arguments.front(), arguments.data());
  std::perror(arguments.front());
  return 1;
}
