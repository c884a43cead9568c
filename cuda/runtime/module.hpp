#pragma once

#include <cuda.h>

#include <memory>
#include <string>

namespace kiln::cuda {

/// A kernel of one parameter in a Module.
class Kernel {
 public:
  explicit Kernel(CUfunction function) : function_(function) {}

  /// The largest block that its registers allow.
  int most_threads() const;
  void allow_shared_bytes(int bytes) const;
  void launch(int blocks, int threads, int shared_bytes, CUstream stream, void* parameter) const;

 private:
  CUfunction function_;
};

/// The output of compile(), loaded on the calling thread's device.
class Module {
 public:
  explicit Module(const std::string& binary);

  Kernel kernel(const char* name) const;

 private:
  std::unique_ptr<CUmod_st, CUresult (*)(CUmodule)> module_;
};

}  // namespace kiln::cuda
