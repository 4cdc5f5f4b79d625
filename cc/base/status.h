// How a call fails: a status for the program and a message for the person.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>

namespace kernels {

enum class [[nodiscard]] Status : int32_t {
  kOk,
  kInvalidArgument,
  kUnknownTensor,
  kWrongDType,
  kOutOfMemory,
  kUnknownPlan,
};

// A value to show in a message. printf would add a tenth to the size of the binary.
class Printable {
 public:
  // NOLINTBEGIN(google-explicit-constructor): made implicitly from the arguments of Fail.
  Printable(const char* text) : kind_(Kind::kText), pointer_(text) {}
  Printable(std::integral auto number) : kind_(Kind::kInteger), number_(number) {}
  Printable(std::span<const int32_t> list)
      : kind_(Kind::kList), pointer_(list.data()), number_(list.size()) {}
  // NOLINTEND(google-explicit-constructor)

  void AppendToMessage() const;

 private:
  enum class Kind : uint8_t { kText, kInteger, kList };

  Kind kind_;
  const void* pointer_ = nullptr;
  int64_t number_ = 0;
};

// Names the entry point that is running. Messages start with it.
void SetCurrentCall(const char* name);

// Records a message, with each "{}" replaced by the next value, and returns `status`.
[[gnu::cold]] Status Fail(Status status, const char* format,
                          std::initializer_list<Printable> values = {});

// Continues the message of the last Fail.
[[gnu::cold]] void AppendToError(const char* format, std::initializer_list<Printable> values = {});

const char* LastError();

}  // namespace kernels

// Refuses the call unless `condition` holds. The message names the argument and its value.
#define REQUIRE(condition, format, ...)                                                   \
  do {                                                                                    \
    if (!(condition)) [[unlikely]] {                                                      \
      return ::kernels::Fail(::kernels::Status::kInvalidArgument, format, {__VA_ARGS__}); \
    }                                                                                     \
  } while (false)

#define RETURN_IF_ERROR(...)                                                                \
  do {                                                                                      \
    if (const ::kernels::Status failure = (__VA_ARGS__); failure != ::kernels::Status::kOk) \
        [[unlikely]] {                                                                      \
      return failure;                                                                       \
    }                                                                                       \
  } while (false)
