#include "host/core/config.hpp"

#include <cmath>
#include <random>

#include "support/catch.hpp"

namespace kiln {

using testing::has;
using testing::refusal;

TEST_CASE("an unknown key gives its file, its line and the nearest real key") {
  const Config config("[grid]\n\nspacng = 10", "job.toml");
  CHECK(has(refusal([&] { config.root()["grid"].keys({"nodes", "spacing", "order"}); }),
            "job.toml:3: unknown key grid.spacng; the nearest is grid.spacing"));
}

TEST_CASE("a wrong value gives its key, the value and what is allowed") {
  const Config config("kind = 'soft'\nwidth = 2.5\nrow = [1, nan]", "job.toml");
  const Setting root = config.root();
  CHECK(refusal([&] { root["kind"].choice({"cpml", "sponge"}); }) ==
        R"(job.toml:1: kind = "soft": must be one of "cpml", "sponge")");
  CHECK(refusal([&] { root["width"].integer(4, 9); }) ==
        "job.toml:2: width = 2.5: must be a whole number from 4 to 9");
  CHECK(refusal([&] { root["row"].items()[1].number(); }) ==
        "job.toml:3: row[1] = nan: must be a finite number");
  CHECK(refusal([&] { root["time"]["step"].positive(); }) ==
        "job.toml: time.step is missing: must be a number above 0");
}

TEST_CASE("a key that nothing reads is refused") {
  const Config config("[a]\nused = 1\nlayers = [{ top = 1, spare = 2 }]", "job.toml");
  config.root()["a"]["used"].number();
  config.root()["a"]["layers"].items()[0]["top"].number();
  CHECK(has(refusal([&] { config.refuse_unread(); }), "job.toml:3: a.layers[0].spare = 2"));
}

TEST_CASE("spellings of one meaning resolve to one text") {
  const auto resolve = [](const std::string& text) {
    const Config config(text, "job.toml");
    config.root()["length"].number();
    config.root()["count"].integer(0);
    config.root()["table"]["kind"].otherwise("cpml").choice({"cpml"});
    return config.resolved();
  };
  CHECK(resolve("length = 10\ncount = 3.0") ==
        resolve("count = 3\nlength = 1e1\ntable.kind = 'CPML'"));
  CHECK(config_differences(resolve("length = 1\ncount = 3"), resolve("length = 2\ncount = 4")) ==
        std::vector<std::string>{"count is 3 there and 4 here", "length is 1 there and 2 here"});
}

TEST_CASE("a table's name that toml++ does not expect is refused") {
  CHECK(has(refusal([] { const Config config("[{source]", "c.toml"); }), "c.toml:1"));
}

TEST_CASE("the resolved config keeps every bit of every number") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const double value = std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random),
                                    static_cast<int>(random() % 400) - 200);
    const Config config("", "job.toml");
    config.root()["value"].otherwise(value).number();
    REQUIRE(Config(config.resolved(), "job.toml").root()["value"].number() == value);
  }
}

TEST_CASE("a decimal keeps every digit, quoted or not, in a file and in --set") {
  constexpr auto layout = R"(a = ['é\', {0}, "\"{0}", {0}] # it's {0}
b = '''
{0} ''''
c = '{0}'
d = {0}
e = {0})";
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::string number = trial % 2 == 0 ? "-1." : "7";
    for (int digits = 20 + static_cast<int>(random() % 400); digits > 0; --digits) {
      number += static_cast<char>('1' + random() % 9);
    }
    if (trial % 3 == 0) number += fmt::format("e-{}", random() % 2000);
    Config config(fmt::format(layout, number), "job.toml");
    config.set("e=0.5");
    config.set("f=" + number);
    config.set(fmt::format("g=[1e-400, {}]", number));
    const Setting root = config.root();
    for (const Setting& setting : {root["a"].items()[1], root["a"].items()[3], root["c"], root["d"],
                                   root["f"], root["g"].items()[1]}) {
      REQUIRE(setting.decimal() == number);
    }
    CHECK(root["a"].items()[2].text() == '"' + number);
    CHECK(root["b"].text() == number + " '");
    CHECK(root["e"].decimal() == "0.5");
    CHECK(root["g"].items()[0].decimal() == "1e-400");
    CHECK(Config(config.resolved(), "job.toml").root()["f"].decimal() == number);
  }
}

TEST_CASE("a long number is still a number, and a malformed decimal is refused") {
  const Config config("a = 0.1" + std::string(300, '0') + "1\nb = 1e400", "job.toml");
  CHECK(config.root()["a"].number() == 0.1);
  CHECK(has(refusal([&] { config.root()["b"].number(); }), "job.toml:2: b = 1e400: must be"));
  for (const char* value : {"''", "'1,5'", "'1e'", "'1.2.3'", "'0x10'", "'1 2'", "nan", "true"}) {
    const Config bad(std::string("a = ") + value, "job.toml");
    CHECK(has(refusal([&] { bad.root()["a"].decimal(); }), "must be a decimal number"));
  }
}

TEST_CASE("--set takes TOML or else a bare string, and never more than one value") {
  Config config("a = 1\nlist = [{ x = 1 }]", "folder/job.toml");
  config.set("a.b=[1, 2]");
  config.set("list[0].x=5");
  config.set("name=two words");
  config.set("sly=1\nother = 2");
  config.set("path=out.sgy");
  const Setting root = config.root();
  CHECK(root["a"]["b"].items(2)[1].number() == 2);
  CHECK(root["list"].items(1)[0]["x"].number() == 5);
  CHECK(root["name"].text() == "two words");
  CHECK(root["sly"].text() == "1\nother = 2");
  CHECK_FALSE(root["other"].given());
  CHECK(root["path"].side_file() == std::filesystem::current_path() / "out.sgy");
  CHECK(has(refusal([&] { config.unset("absent"); }), "no such key"));
  CHECK(has(refusal([&] { config.set("list[3].x=1"); }), "list has 1 item, counted from 0"));
}

TEST_CASE("--set and --unset reach an item of a list") {
  Config config("[a]\nlist = [1, 2, [3, 4]]\nx = 1", "job.toml");
  config.set("a.list[0]=5");
  config.set("a.list[2][1]=1e-400");
  config.unset("a.list[1]");
  const auto items = config.root()["a"]["list"].items(2);
  CHECK(items[0].number() == 5);
  CHECK(items[1].items(2)[1].decimal() == "1e-400");
  CHECK(has(refusal([&] { config.set("a.list[2]=1"); }), "a.list has 2 items"));
  CHECK(has(refusal([&] { config.set("a.x[0]=1"); }), "no list a.x"));
  CHECK(has(refusal([&] { config.set("a.absent[0]=1"); }), "no list a.absent"));
  CHECK(has(refusal([&] { config.set("a.list[0].x=1"); }), "no table a.list[0]"));
}

TEST_CASE("a misspelt number or truth value gets its spelling in TOML") {
  Config config("", "job.toml");
  for (const char* assignment : {"a=.1", "b=True", "c=-5.e3", "d=007"}) config.set(assignment);
  const Setting root = config.root();
  CHECK(has(refusal([&] { root["a"].positive(); }), "TOML spells .1 as 0.1"));
  CHECK(has(refusal([&] { root["b"].flag(); }), "TOML spells True as true"));
  CHECK(has(refusal([&] { root["c"].number(); }), "TOML spells -5.e3 as -5.0e3"));
  CHECK(has(refusal([&] { root["d"].integer(0); }), "TOML spells 007 as 7"));
  CHECK(root["d"].text() == "007");
  CHECK(has(refusal([&] { config.set("e=[0.5, -.5]"); }), "TOML spells -.5 as -0.5"));
  CHECK(has(refusal([] { Config("a = '.1'\nb = FALSE", "job.toml"); }), "FALSE as false"));
}

}  // namespace kiln
