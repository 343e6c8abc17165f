//===- ProgressBar.h - Showing how far a command has come -------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_RELAYOUT_PROGRESSBAR_H
#define RELAYOUT_TOOLS_RELAYOUT_PROGRESSBAR_H

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

namespace relayout {

/// A line on standard error that is redrawn in place, if that is a terminal.
class ProgressBar {
public:
  ~ProgressBar() { clear(); }

  void show(double share, const llvm::Twine &text) const {
    constexpr size_t kWidth = 30;
    std::string bar(static_cast<size_t>(share * kWidth), '#');
    clear();
    // The cursor goes back, so that a warning overwrites the bar.
    if (isShown)
      llvm::errs() << '[' << llvm::left_justify(bar, kWidth) << "] " << text
                   << '\r';
  }
  void clear() const {
    if (isShown)
      llvm::errs() << "\033[K";
  }

private:
  bool isShown = llvm::errs().is_displayed();
};

} // namespace relayout

#endif // RELAYOUT_TOOLS_RELAYOUT_PROGRESSBAR_H
