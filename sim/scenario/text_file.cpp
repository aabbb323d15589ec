#include "sim/scenario/text_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>
#include <sstream>
#include <utility>

#include <unicode/errorcode.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

namespace elsim::scenario {
namespace {

constexpr std::int64_t megabyte = 1'000'000;
constexpr std::int64_t most_whole_megabytes = 4;  // the limit for a file that read_text returns whole
constexpr std::size_t piece_size = 1 << 16;
constexpr int most_pieces_in_record = 16;

constexpr const char* too_large = "is larger than {} MB, the most for such a file";

}  // namespace

TextFile::TextFile(const std::filesystem::path& file, std::int64_t most_megabytes)
    : name_(file.string()), most_megabytes_(most_megabytes) {
  std::error_code error;
  if (std::filesystem::is_directory(file, error)) fail_at(name_, "is a folder, not a file");
  source_ = std::make_unique<std::ifstream>(file, std::ios::binary);
  if (!*source_) fail_at(name_, "cannot be read: {}", std::strerror(errno));
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  if (!error && std::cmp_greater(size, most_megabytes * megabyte)) fail_at(name_, too_large, most_megabytes);
}

TextFile::TextFile(const std::string& bytes, std::string name)
    : name_(std::move(name)),
      source_(std::make_unique<std::istringstream>(bytes)),
      most_megabytes_(std::ssize(bytes) / megabyte + 1) {}

std::string TextFile::origin() const {
  return fmt::format("{}:{}", name_, lines_before_ + std::count(eback(), gptr(), '\n') + 1);
}

std::string_view TextFile::ahead() {
  sgetc();
  return {gptr(), egptr()};
}

bool TextFile::read_line(std::string& line) {
  lines_.exceptions(std::ios::badbit);  // otherwise getline would swallow an InputError
  return !std::getline(lines_, line).fail();
}

TextFile::int_type TextFile::underflow() {
  if (pieces_in_record_ >= 0) ++pieces_in_record_;
  if (pieces_in_record_ > most_pieces_in_record)
    fail_at(origin(), "a row or an event goes on for more than 1 MB; is a quote left open?");
  lines_before_ += std::ranges::count(text_, '\n');
  text_.clear();
  while (text_.empty() && *source_) read_piece();
  setg(text_.data(), text_.data(), text_.data() + text_.size());
  return text_.empty() ? traits_type::eof() : traits_type::to_int_type(text_.front());
}

void TextFile::read_piece() {
  text_.resize(piece_size);
  if (source_->read(text_.data(), piece_size).bad())
    fail_at(name_, "cannot be read: {}", std::strerror(errno));
  text_.resize(source_->gcount());
  bytes_read_ += source_->gcount();
  if (bytes_read_ > most_megabytes_ * megabyte) fail_at(name_, too_large, most_megabytes_);
  decode();
  if (text_.find('\0') != std::string::npos)
    fail_at(name_,
            "is not UTF-8 text; unpack an archive, and save a spreadsheet as CSV or other text as UTF-8");
  if (!after_return_ && text_.find('\r') == std::string::npos) return;
  // CR LF and a lone CR both become LF. A piece may end between the CR and the LF.
  std::erase_if(text_, [&](char c) { return std::exchange(after_return_, c == '\r') && c == '\n'; });
  std::ranges::replace(text_, '\r', '\n');
}

/// Turns the piece just read into UTF-8. ICU reads the byte order mark. Only UTF-16, whose mark has two
/// bytes, is converted: converting UTF-8 too would replace each invalid byte by U+FFFD, and so could merge
/// two node names that were saved in Latin-1.
void TextFile::decode() {
  icu::ErrorCode status;
  const auto size = static_cast<int>(text_.size());
  if (int mark_size = 0; bytes_read_ == size) {  // the first piece
    const char* const encoding = ucnv_detectUnicodeSignature(text_.data(), size, &mark_size, status);
    if (mark_size == 2) decoder_.reset(ucnv_open(encoding, status), ucnv_close);
    text_.erase(0, mark_size);
  }
  if (!decoder_) return;
  ucnv_setToUCallBack(decoder_.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, status);
  std::u16string units(piece_size, 0);
  const char* from = text_.data();
  char16_t* to = units.data();
  ucnv_toUnicode(decoder_.get(), &to, to + piece_size, &from, from + text_.size(), nullptr,
                 static_cast<UBool>(source_->eof()), status);
  if (status.isFailure() != 0) fail_at(name_, "begins as UTF-16 and does not go on so; save it as UTF-8");
  text_.clear();
  icu::UnicodeString(units.data(), static_cast<int>(to - units.data())).toUTF8String(text_);
}

std::string read_text(const std::filesystem::path& file) {
  TextFile text(file, most_whole_megabytes);
  return {std::istreambuf_iterator<char>(&text), {}};
}

}  // namespace elsim::scenario
