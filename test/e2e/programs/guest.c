// Loads a model as a plugin, and checks that it does its host no harm:
//   guest LIBRARY CHECK [ARGUMENTS]
// The model doubles its input.

#define _GNU_SOURCE
#include "check.h"
#include "model.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { kElements = MODEL_INPUT_0_BYTES / sizeof(float) };

static void *library;
static __typeof__(&model_create) create;
static __typeof__(&model_run) run;
static __typeof__(&model_destroy) destroy;

/// The model's calls to these two functions come here first.
static int threadsLeft = -1;
static const char *fakeRoot;

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                   void *(*body)(void *), void *argument) {
  if (threadsLeft == 0)
    return EAGAIN;
  --threadsLeft;
  __typeof__(&pthread_create) real = dlsym(RTLD_NEXT, "pthread_create");
  return real(thread, attributes, body, argument);
}

FILE *fopen(const char *path, const char *mode) {
  char moved[4096];
  snprintf(moved, sizeof moved, "%s%s", fakeRoot ? fakeRoot : "", path);
  __typeof__(&fopen) real = dlsym(RTLD_NEXT, "fopen");
  return real(moved, mode);
}

static void load(const char *path) {
  library = dlopen(path, RTLD_NOW);
  CHECK(library);
  create = dlsym(library, "model_create");
  run = dlsym(library, "model_run");
  destroy = dlsym(library, "model_destroy");
}

static model *start(int threads) {
  model *handle;
  CHECK(create(threads, &handle) == MODEL_OK);
  return handle;
}

static void checkRun(model *handle) {
  static float x[kElements], y[kElements];
  for (int i = 0; i < kElements; ++i) {
    x[i] = (float)i;
    y[i] = -1;
  }
  CHECK(run(handle, (const void *[]){x}, (void *[]){y}, NULL) == MODEL_OK);
  for (int i = 0; i < kElements; ++i)
    CHECK(y[i] == 2 * x[i]);
}

/// Counts this process's threads, or only those that are running.
static int countThreads(int onlyRunning) {
  DIR *tasks = opendir("/proc/self/task");
  CHECK(tasks);
  int count = 0;
  for (struct dirent *task; (task = readdir(tasks));) {
    char path[512], text[512] = "";
    snprintf(path, sizeof path, "/proc/self/task/%s/stat", task->d_name);
    FILE *file = task->d_name[0] == '.' ? NULL : fopen(path, "r");
    if (!file)
      continue;
    count += fgets(text, sizeof text, file) &&
             (!onlyRunning || strstr(text, ") R "));
    fclose(file);
  }
  closedir(tasks);
  return count;
}

/// The alarm ends a wait that would last for ever.
static void awaitOneThread(int onlyRunning) {
  while (countThreads(onlyRunning) > 1)
    nanosleep(&(struct timespec){0, 1000000}, NULL);
}

static void checkFork(void) {
  model *handle = start(2);
  checkRun(handle);
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    checkRun(start(2));
    checkRun(handle);
    destroy(handle);
    exit(0);
  }
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  checkRun(handle);
}

static void checkUnload(const char *path, int destroysHandle) {
  for (int round = 0; round < 20; ++round) {
    model *handle = start(3);
    checkRun(handle);
    if (destroysHandle)
      destroy(handle);
    CHECK(dlclose(library) == 0);
    awaitOneThread(0);
    // No handler of the unloaded code may be left to run.
    pid_t child = fork();
    if (child == 0)
      _exit(0);
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    load(path);
  }
}

static void checkRefusedThreads(void) {
  model *handle = (model *)&library;
  threadsLeft = 2;
  CHECK(create(8, &handle) == MODEL_ERROR_NO_THREADS && !handle);
  awaitOneThread(0);
  checkRun(start(1));
}

static void pinToOneProcessor(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
}

int main(int count, char **arguments) {
  CHECK(count >= 3);
  alarm(60);
  const char *path = arguments[1], *check = arguments[2];
  load(path);
  if (!strcmp(check, "fork")) {
    checkFork();
  } else if (!strcmp(check, "unload") || !strcmp(check, "unload-in-use")) {
    checkUnload(path, !strcmp(check, "unload"));
  } else if (!strcmp(check, "refused")) {
    checkRefusedThreads();
  } else if (!strcmp(check, "idle")) {
    checkRun(start(4));
    awaitOneThread(1);
  } else if (!strcmp(check, "status")) {
    model *handle;
    printf("%d", create(1, &handle));
  } else {
    CHECK(!strcmp(check, "count") || !strcmp(check, "count-pinned"));
    if (!strcmp(check, "count-pinned"))
      pinToOneProcessor();
    fakeRoot = arguments[3];
    checkRun(start(0));
    fakeRoot = NULL;
    printf("%d", countThreads(0));
  }
}
