#pragma once

// How the catalogue declares the C++ functions of its ops. In each macro, `parameters` is the function's
// parameter list in brackets, without defaults. A later OpenCV may have more parameters, if they have
// defaults.

#ifndef TAPIBENCH_LIST_SIGNATURES

// A module's file is compiled twice: into every program for its declarations alone, and into its plug-in.
#ifdef TAPIBENCH_DECLARE_ONLY
#define TAPIBENCH_BIND(returns, parameters, ...) nullptr
#else
#define TAPIBENCH_BIND(returns, parameters, ...)                                      \
  [](Call& c, const Function& f) {                                                    \
    Binder<returns parameters>::call(c, f, [&](auto&&... a) { return __VA_ARGS__; }); \
  }
#endif

#define TAPIBENCH_FUNCTION(returns, name, parameters)                      \
  Function(Function::Role::kFree, "", #returns, "cv::" #name, #parameters, \
           TAPIBENCH_BIND(returns, parameters, cv::name(a...)))
/// One in a namespace within cv.
#define TAPIBENCH_SCOPED_FUNCTION(returns, scope, name, parameters) \
  TAPIBENCH_FUNCTION(returns, scope::name, parameters)
#define TAPIBENCH_WRAPPED(returns, name, parameters) \
  Function(Function::Role::kWrapped, "", #returns, "cv::" #name, #parameters, nullptr)
#define TAPIBENCH_HELPER(returns, name, parameters)                   \
  Function(Function::Role::kHelper, "", #returns, #name, #parameters, \
           TAPIBENCH_BIND(returns, parameters, helpers::name(a...)))
/// A const member of both Mat and UMat.
#define TAPIBENCH_MEMBER(returns, name, parameters)                   \
  Function(Function::Role::kMember, "", #returns, #name, #parameters, \
           TAPIBENCH_BIND(void, parameters, on_subject(c, [&](auto& image) { return image.name(a...); })))
/// One that changes its image, and returns it.
#define TAPIBENCH_CHANGING_MEMBER(name, parameters) TAPIBENCH_MEMBER(UMat&, name, parameters)
/// Its wrapper must have OpenCV's exact signature, so the cast keeps a module whose factory has gained a
/// parameter from being built, and wrapped, at all.
#define TAPIBENCH_FACTORY(owner, name, parameters)                                         \
  Function(Function::Role::kFactory, "cv::" #owner, "Ptr<" #owner ">", #name, #parameters, \
           TAPIBENCH_BIND(void, parameters,                                                \
                          void(c.kept.object = static_cast<cv::Ptr<cv::owner>(*) parameters>(name)(a...))))
#define TAPIBENCH_OF_OBJECT(role, owner, name, parameters)                  \
  Function(Function::Role::role, "cv::" #owner, "void", #name, #parameters, \
           TAPIBENCH_BIND(void, parameters, static_cast<cv::owner*>(c.kept.object.get())->name(a...)))
#define TAPIBENCH_SETTER(owner, name, parameters) TAPIBENCH_OF_OBJECT(kSetter, owner, name, parameters)
#define TAPIBENCH_METHOD(owner, name, parameters) TAPIBENCH_OF_OBJECT(kMethod, owner, name, parameters)
/// Goes around a declaration that gets no wrapper: an inline function, a helper that is a factory, a method
/// that is not virtual, or a function that returns a small matrix, which `record` takes where it is used.
#define TAPIBENCH_UNWATCHED(declaration) declaration

#else

// The build also runs the catalogue through the preprocessor alone, with these definitions, and keeps what
// stands between the marks. Of that, watch/cvtap/wrappers.cpp makes the wrappers through which a program's
// calls are seen.
// clang-format off
#define TAPIBENCH_LISTED(entry) tapibench_entry_starts entry tapibench_entry_ends
#define TAPIBENCH_SCOPED_FUNCTION(returns, scope, name, parameters) \
  TAPIBENCH_LISTED(WRAP_FUNCTION(returns, cv::scope, #scope "::", name, parameters))
#define TAPIBENCH_FUNCTION(returns, name, parameters) TAPIBENCH_LISTED(WRAP_FUNCTION(returns, cv, "", name, parameters))
#define TAPIBENCH_WRAPPED TAPIBENCH_FUNCTION
#define TAPIBENCH_MEMBER(returns, name, parameters) TAPIBENCH_LISTED(WRAP_MEMBER(returns, name, parameters))
#define TAPIBENCH_CHANGING_MEMBER(name, parameters) TAPIBENCH_LISTED(WRAP_CHANGING_MEMBER(name, parameters))
#define TAPIBENCH_FACTORY(owner, name, parameters) TAPIBENCH_LISTED(WRAP_FACTORY(owner, name, parameters))
#define TAPIBENCH_METHOD(owner, name, parameters) TAPIBENCH_LISTED(WRAP_METHOD(owner, name, parameters))
#define TAPIBENCH_SETTER TAPIBENCH_METHOD
#define TAPIBENCH_UNWATCHED(declaration)
// clang-format on

#endif
