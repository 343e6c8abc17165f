//===- CpuCount.h - How many processors a process may use -------*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_CPUCOUNT_H
#define RELAYOUT_LIB_RUNTIME_CPUCOUNT_H

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sched.h>

namespace relayout::runtime {

/// The first two numbers in a file of a control group, or 0 for each that is
/// missing. A group without a quota has `max` or -1 for it.
inline std::array<int64_t, 2>
readGroupFile(const char *mount, const char *group, const char *name) {
  std::array<char, PATH_MAX> text{};
  std::snprintf(text.data(), text.size(), "%s%s/%s", mount, group, name);
  FILE *file = std::fopen(text.data(), "re");
  if (!file)
    return {};
  text[std::fread(text.data(), 1, text.size() - 1, file)] = 0;
  std::fclose(file);
  char *rest = nullptr;
  int64_t first = std::strtoll(text.data(), &rest, 10);
  return {first, std::strtoll(rest, nullptr, 10)};
}

/// The processors' worth of time that `group` and those above it allow, rounded
/// up. Within a container, the group's own files are at the top of the mount.
inline int64_t readCpuQuota(char *group, bool isVersion2) {
  int64_t count = INT_MAX;
  for (char *end = group + std::strlen(group); end;
       end = std::strrchr(group, '/')) {
    *end = 0;
    auto [quota, period] =
        isVersion2 ? readGroupFile("/sys/fs/cgroup", group, "cpu.max")
                   : std::array{readGroupFile("/sys/fs/cgroup/cpu", group,
                                              "cpu.cfs_quota_us")[0],
                                readGroupFile("/sys/fs/cgroup/cpu", group,
                                              "cpu.cfs_period_us")[0]};
    if (quota > 0 && period > 0)
      count = std::min(count, (quota + period - 1) / period);
  }
  return count;
}

/// The processors that the calling thread may run on, or fewer if its control
/// group has a quota of time.
inline int countUsableCpus() {
  // One set is too small for the kernels of the largest machines.
  std::array<cpu_set_t, 8> allowed{};
  int64_t count = 1;
  if (sched_getaffinity(0, sizeof allowed, allowed.data()) == 0)
    count = CPU_COUNT_S(sizeof allowed, allowed.data());

  FILE *groups = std::fopen("/proc/self/cgroup", "re");
  if (!groups)
    return static_cast<int>(count);
  // A line is `0::/group` in version 2, and like `3:cpu,cpuacct:/group` before.
  std::array<char, PATH_MAX> line{};
  while (std::fgets(line.data(), line.size(), groups)) {
    line[std::strcspn(line.data(), "\n")] = 0;
    bool isVersion2 = std::strncmp(line.data(), "0::", 3) == 0;
    char *group = std::strchr(line.data(), '/');
    if (group && (isVersion2 || std::strstr(line.data(), ":cpu,") ||
                  std::strstr(line.data(), "cpu:/")))
      count = std::min(count, readCpuQuota(group, isVersion2));
  }
  std::fclose(groups);
  return static_cast<int>(count);
}

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_CPUCOUNT_H
