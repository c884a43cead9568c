#pragma once

#include <dlfcn.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace kiln {

/// A library that is loaded while the program runs, and stays until it ends.
class SharedLibrary {
 public:
  /// Loads the first of these that can be loaded.
  explicit SharedLibrary(const std::vector<std::string>& names) {
    std::string reasons;
    for (const std::string& name : names) {
      handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
      if (handle_ != nullptr) return;
      reasons += std::string(reasons.empty() ? "" : "; ") + dlerror();
    }
    throw std::runtime_error("cannot load a library: " + reasons);
  }

  template <class Function>
  Function* find(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) throw std::runtime_error(std::string("a library lacks ") + name);
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace kiln

/// The function of that name in a SharedLibrary, with the type that its header declares.
#define KILN_FROM(library, name) (library).find<decltype(name)>(#name)
