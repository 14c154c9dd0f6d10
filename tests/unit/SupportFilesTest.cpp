#include "support/Files.h"

#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>

using namespace sdc;
using llvm::cantFail;
using testing::ElementsAre;
using testing::StartsWith;

namespace {

class Files : public testing::Test {
protected:
  ScratchFolder Scratch = cantFail(ScratchFolder::create());
};

TEST_F(Files, AreWrittenIntoAFolderWithAPercentSign) {
  const std::string Folder = Scratch.file("feature%2Fx");
  cantFail(makeFolder(Folder));
  EXPECT_EQ(toString(writeFile(Folder + "/100%.txt", "old")), "");
  EXPECT_EQ(toString(writeFile(Folder + "/100%.txt", "new")), "");
  EXPECT_EQ(cantFail(readFile(Folder + "/100%.txt")), "new");
  std::vector<std::string> Names;
  for (const auto &Entry : std::filesystem::directory_iterator(Folder))
    Names.push_back(Entry.path().filename());
  EXPECT_THAT(Names, ElementsAre("100%.txt"));
}

TEST_F(Files, MayHaveTheLongestName) {
  const std::string Path = Scratch.file(std::string(255, 'a'));
  EXPECT_EQ(toString(writeFile(Path, "text")), "");
  EXPECT_EQ(cantFail(readFile(Path)), "text");
}

TEST_F(Files, ScratchFoldersLieInATmpdirWithAPercentSign) {
  const std::string Folder = Scratch.file("feature%2Fx");
  cantFail(makeFolder(Folder));
  setenv("TMPDIR", Folder.c_str(), 1);
  auto Inner = ScratchFolder::create();
  setenv("TMPDIR", std::filesystem::path(Scratch.path()).parent_path().c_str(),
         1);
  ASSERT_EQ(toString(Inner.takeError()), "");
  EXPECT_THAT(Inner->path(), StartsWith(Folder + "/"));
  EXPECT_TRUE(std::filesystem::is_directory(Inner->path()));
}

TEST_F(Files, WritingLeavesSignalsAlone) {
  const auto Before = std::signal(SIGTERM, SIG_DFL);
  cantFail(writeFile(Scratch.file("a"), "text"));
  EXPECT_EQ(std::signal(SIGTERM, Before), SIG_DFL);
}

TEST_F(Files, AnEndlessOneIsRefused) {
  EXPECT_EQ(toString(readFile("/dev/zero").takeError()),
            "/dev/zero: larger than the limit of 1 GiB");
}

TEST_F(Files, AFolderIsNotRead) {
  EXPECT_EQ(toString(readFile(Scratch.path()).takeError()),
            Scratch.path() + ": cannot read: Is a directory");
}

TEST_F(Files, TextIsDecodedAndOtherwiseKeptAsItIs) {
  using namespace std::string_literals;
  const auto Decode = [&](const std::string &Bytes) {
    cantFail(writeFile(Scratch.file("text"), Bytes));
    return cantFail(readText(Scratch.file("text")));
  };
  for (const std::string &Plain :
       {""s, "@/text"s, "a\0b"s, " \"x y\"\\\r\n# z\n"s, "caf\xE9"s})
    EXPECT_EQ(Decode(Plain), Plain);
  EXPECT_EQ(Decode("\xEF\xBB\xBF@\xC3\xA9"), "@\xC3\xA9");
  EXPECT_EQ(Decode("\xFF\xFE@\0\xE9\0"s), "@\xC3\xA9");
  EXPECT_EQ(Decode("\xFE\xFF\0@\0\xE9"s), "@\xC3\xA9");
}

TEST_F(Files, AnInputIsNoOutputByAnyName) {
  const std::string Input = Scratch.file("input");
  cantFail(writeFile(Input, "text"));
  std::filesystem::create_symlink("input", Scratch.file("soft"));
  std::filesystem::create_hard_link(Input, Scratch.file("hard"));
  EXPECT_EQ(toString(refuseOverwrite({"", Input}, {"", Input})),
            Input + ": is an input; choose another output");
  for (const char *Name : {"soft", "hard", "./input", "absent/../input"})
    EXPECT_EQ(toString(refuseOverwrite({Scratch.file(Name)}, {Input})),
              Scratch.file(Name) + ": is an input, as " + Input +
                  "; choose another output");
}

TEST_F(Files, OtherOutputsAreAllowed) {
  const std::string Input = Scratch.file("input"), Old = Scratch.file("old");
  cantFail(writeFile(Input, "text"));
  cantFail(writeFile(Old, "text"));
  EXPECT_EQ(
      toString(refuseOverwrite({"", "-", "/dev/null", Old, Scratch.file("new")},
                               {"", "-", "/dev/null", Input})),
      "");
}

} // namespace
