#include "cc/base/status.h"

#include <array>
#include <cstddef>

namespace kernels {
namespace {

// Static, so that running out of memory can be reported too. A longer message is cut short.
std::array<char, 512> message;
size_t message_length = 0;
const char* current_call = "";

void AppendCharacter(char character) {
  if (message_length + 1 == message.size()) return;
  message[message_length++] = character;
  message[message_length] = '\0';
}

void AppendText(const char* text) {
  while (*text != '\0') AppendCharacter(*text++);
}

void AppendDigits(uint64_t number) {
  if (number >= 10) AppendDigits(number / 10);
  AppendCharacter(static_cast<char>('0' + number % 10));
}

void AppendInteger(int64_t number) {
  if (number < 0) AppendCharacter('-');
  AppendDigits(number < 0 ? -static_cast<uint64_t>(number) : number);
}

}  // namespace

void Printable::AppendToMessage() const {
  switch (kind_) {
    case Kind::kText:
      return AppendText(static_cast<const char*>(pointer_));
    case Kind::kInteger:
      return AppendInteger(number_);
    case Kind::kList:
      AppendCharacter('[');
      for (int64_t i = 0; i < number_; ++i) {
        if (i > 0) AppendText(", ");
        AppendInteger(static_cast<const int32_t*>(pointer_)[i]);
      }
      return AppendCharacter(']');
  }
}

void SetCurrentCall(const char* name) { current_call = name; }

Status Fail(Status status, const char* format, std::initializer_list<Printable> values) {
  message_length = 0;
  AppendToError("{}: ", {current_call});
  AppendToError(format, values);
  return status;
}

void AppendToError(const char* format, std::initializer_list<Printable> values) {
  const Printable* value = values.begin();
  while (*format != '\0') {
    if (format[0] == '{' && format[1] == '}' && value != values.end()) {
      (value++)->AppendToMessage();
      format += 2;
    } else {
      AppendCharacter(*format++);
    }
  }
}

const char* LastError() { return message.data(); }

}  // namespace kernels
