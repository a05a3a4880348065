// What python/tapibench/_watch asks about the catalogue, and about the OpenCV that it was built for.
#include <opencv2/core/version.hpp>

#pragma GCC visibility push(default)
extern "C" {

const char* tapibench_opencv_version() { return CV_VERSION; }

/// The functions that the catalogue declares, one to a line: what it returns, its name and its parameters.
const char* tapibench_signatures() {
#define WRAP_FUNCTION(returns, scope, prefix, name, parameters) #returns " " prefix #name #parameters "\n"
#define WRAP_MEMBER(returns, name, parameters) #returns " Mat::" #name #parameters "\n"
#define WRAP_CHANGING_MEMBER(name, parameters) "void Mat::" #name #parameters "\n"
#define WRAP_FACTORY(owner, name, parameters) "Ptr " #name #parameters "\n"
#define WRAP_METHOD(owner, name, parameters) "void " #owner "::" #name #parameters "\n"
  return
#include "signatures.inc"
      ;
#undef WRAP_FUNCTION
#undef WRAP_MEMBER
#undef WRAP_CHANGING_MEMBER
#undef WRAP_FACTORY
#undef WRAP_METHOD
}
}
#pragma GCC visibility pop
