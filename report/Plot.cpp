#include "report/Plot.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;

namespace sdc::report {

/// In pixels. The frame is the part of a panel that holds data.
static constexpr double PanelWidth = 450, Height = 390;
static constexpr double FrameLeft = 56, FrameRight = 434, FrameTop = 46,
                        FrameBottom = 310;
/// A little more than a label's letters take in common fonts.
static constexpr double LetterWidth = 7.6, LetterHeight = 13;

static constexpr StringLiteral Ink = "#1f2328", Faint = "#59636e",
                               Grid = "#e6eaef", Blue = "#0072b2",
                               Orange = "#d55e00";

using Measure = std::optional<Coverage> BuildFigures::*;

namespace {

struct Axis {
  double Low, High, Step, FromPixel, ToPixel;

  /// Covers Least to Most in at most eight steps of 1, 2 or 5.
  Axis(double Least, double Most, double FromPixel, double ToPixel)
      : Low(Least), High(Most), FromPixel(FromPixel), ToPixel(ToPixel) {
    const double Rough = (Most - Least) / 8;
    const double Unit = std::pow(10, std::floor(std::log10(Rough)));
    Step = Unit * 10;
    for (const double Factor : {5, 2, 1})
      if (Unit * Factor >= Rough)
        Step = Unit * Factor;
  }

  double operator()(double Value) const {
    return FromPixel + (Value - Low) / (High - Low) * (ToPixel - FromPixel);
  }

  std::vector<double> ticks() const {
    std::vector<double> Values;
    for (int I = std::ceil(Low / Step - 1e-9); I <= High / Step + 1e-9; ++I)
      Values.push_back(I * Step);
    return Values;
  }
};

struct Box {
  double Left, Top, Right, Bottom;

  double overlap(const Box &B) const {
    return std::max(0.0, std::min(Right, B.Right) - std::max(Left, B.Left)) *
           std::max(0.0, std::min(Bottom, B.Bottom) - std::max(Top, B.Top));
  }
};

struct Point {
  StringRef Name;
  double Time;
  Coverage Covered;

  /// The default policy, and the same at other targets of coverage.
  bool isOnCurve() const {
    return Name.split('@').first == "sdc" && !Name.contains(':');
  }
  StringRef colour() const {
    if (Name == "nvcc")
      return Faint;
    return isOnCurve() ? Blue : Orange;
  }
};

} // namespace

static std::string pixels(double Value) { return formatv("{0:F1}", Value); }

static Markup line(double X1, double Y1, double X2, double Y2, StringRef Colour,
                   StringRef Dashes = "none") {
  return tag("line",
             {{"x1", pixels(X1)},
              {"y1", pixels(Y1)},
              {"x2", pixels(X2)},
              {"y2", pixels(Y2)},
              {"stroke", Colour.str()},
              {"stroke-dasharray", Dashes.str()}},
             {});
}

static Markup text(double X, double Y, StringRef Anchor, StringRef Colour,
                   const Markup &Words) {
  return tag("text",
             {{"x", pixels(X)},
              {"y", pixels(Y)},
              {"text-anchor", Anchor.str()},
              {"fill", Colour.str()}},
             Words) +
         "\n";
}

namespace {

class Panel {
public:
  Panel(const Axis &X, const Axis &Y) : X(X), Y(Y) {}

  void drawAxes(const std::string &Title) {
    for (const double Tick : Y.ticks())
      Drawn += line(FrameLeft, Y(Tick), FrameRight, Y(Tick), Grid) +
               text(FrameLeft - 8, Y(Tick) + 4, "end", Faint,
                    formatv("{0:P0}", Tick).str());
    for (const double Tick : X.ticks())
      Drawn += line(X(Tick), FrameTop, X(Tick), FrameBottom, Grid) +
               text(X(Tick), FrameBottom + 20, "middle", Faint,
                    StringRef(formatv("{0:F2}", Tick).str())
                            .rtrim('0')
                            .rtrim('.')
                            .str() +
                        "×");
    const double Middle = (FrameLeft + FrameRight) / 2;
    Drawn += text(Middle, 22, "middle", Ink,
                  tag("tspan", {{"font-weight", "bold"}}, Title)) +
             text(Middle, FrameBottom + 40, "middle", Ink,
                  "Time, relative to nvcc's build");
  }

  /// For a build that has a time but no coverage.
  void drawRule(StringRef Name, double Time) {
    Drawn += line(X(Time), FrameTop, X(Time), FrameBottom, Faint, "4 3");
    Taken.push_back({X(Time) - 1, FrameTop, X(Time) + 1, FrameBottom});
    Labels.push_back({Name, X(Time), FrameBottom - 24, Faint});
  }

  void drawCurve(ArrayRef<Point> ByTime) {
    const Point *Last = nullptr;
    for (const Point &P : ByTime) {
      if (!P.isOnCurve())
        continue;
      if (Last)
        drawSegment(X(Last->Time), Y(Last->Covered.Value), X(P.Time),
                    Y(P.Covered.Value), Blue);
      Last = &P;
    }
  }

  void drawPoint(const Point &P) {
    const double Across = X(P.Time), Down = Y(P.Covered.Value);
    drawSegment(Across, Y(P.Covered.Low), Across, Y(P.Covered.High),
                P.colour());
    Drawn += tag("circle",
                 {{"cx", pixels(Across)},
                  {"cy", pixels(Down)},
                  {"r", "4"},
                  {"fill", P.colour().str()}},
                 tag("title", P.Name.str() + ": " + percent(P.Covered.Value) +
                                  " at " + times(P.Time))) +
             "\n";
    Taken.push_back({Across - 5, Down - 5, Across + 5, Down + 5});
    Labels.push_back({P.Name, Across, Down, P.colour()});
  }

  /// Labels come last, so that each can avoid all that is drawn.
  Markup finish() {
    for (const Label &Each : Labels) {
      const Box Spot = freestSpot(Each);
      Taken.push_back(Spot);
      // Text is narrower than its box, so it keeps to the side of its point.
      const bool Before = Spot.Right < Each.X;
      const bool After = Spot.Left > Each.X;
      if (Before || After)
        Drawn += text(Before ? Spot.Right : Spot.Left, Spot.Bottom - 3,
                      Before ? "end" : "start", Each.Colour, Each.Name);
      else
        Drawn +=
            text(Each.X, Spot.Bottom - 3, "middle", Each.Colour, Each.Name);
    }
    return Drawn;
  }

private:
  struct Label {
    StringRef Name;
    double X, Y;
    StringRef Colour;
  };

  void drawSegment(double X1, double Y1, double X2, double Y2,
                   StringRef Colour) {
    constexpr int Dots = 16;
    Drawn += line(X1, Y1, X2, Y2, Colour);
    for (int Dot = 0; Dot <= Dots; ++Dot) {
      const double Across = std::lerp(X1, X2, 1.0 * Dot / Dots),
                   Down = std::lerp(Y1, Y2, 1.0 * Dot / Dots);
      Taken.push_back({Across - 1, Down - 1, Across + 1, Down + 1});
    }
  }

  /// Of the places around a point, the first that covers the least.
  Box freestSpot(const Label &For) const {
    constexpr std::pair<int, int> Sides[] = {{1, 0},  {1, 1}, {-1, 0}, {-1, -1},
                                             {0, -1}, {0, 1}, {1, -1}, {-1, 1}};
    constexpr Box Room{FrameLeft, FrameTop - 20, PanelWidth, FrameBottom + 8};
    const double HalfWidth = For.Name.size() * LetterWidth / 2,
                 HalfHeight = LetterHeight / 2;
    Box Best{};
    double Least = INFINITY;
    for (const auto &[Right, Down] : Sides) {
      const double MidX = For.X + Right * (HalfWidth + 7),
                   MidY = For.Y + Down * (HalfHeight + (Right ? 2 : 6));
      const Box Spot{MidX - HalfWidth, MidY - HalfHeight, MidX + HalfWidth,
                     MidY + HalfHeight};
      double Covered = Spot.overlap(Spot) - Spot.overlap(Room);
      for (const Box &Other : Taken)
        Covered += Spot.overlap(Other);
      if (Covered < Least)
        std::tie(Least, Best) = std::tie(Covered, Spot);
    }
    return Best;
  }

  const Axis &X, &Y;
  Markup Drawn;
  std::vector<Box> Taken;
  std::vector<Label> Labels;
};

} // namespace

/// Running twice is the yardstick, though no faults are injected into it.
static bool isRule(const BuildFigures &B) {
  return B.Name == "twice" && B.Overhead && !B.All;
}

/// Its severe SDCs are not those that the panel's title speaks of.
static bool hasOwnTolerance(const BuildFigures &B) {
  return StringRef(B.Name).contains(":tolerance=");
}

static std::vector<Point> pointsOf(const Comparison &Mean, Measure Which) {
  // Both figures are defined against nvcc's build.
  std::vector<Point> Points{{"nvcc", 1, {}}};
  for (const BuildFigures &B : Mean.Builds)
    if (B.Overhead && B.*Which &&
        (Which == &BuildFigures::All || !hasOwnTolerance(B)))
      Points.push_back({B.Name, *B.Overhead, *(B.*Which)});
  sort(Points, [](const Point &A, const Point &B) {
    return std::tie(A.Time, A.Name) < std::tie(B.Time, B.Name);
  });
  return Points;
}

/// Both panels have the same axes, which hold everything that either draws.
static std::pair<Axis, Axis> axesOf(const Comparison &Mean) {
  double Fastest = 1, Slowest = 1.1, Lowest = 0, Highest = 1;
  const auto Include = [&](double Time, const Coverage &C) {
    Fastest = std::min(Fastest, Time);
    Slowest = std::max(Slowest, Time);
    Lowest = std::min({Lowest, C.Low, C.Value, C.High});
    Highest = std::max({Highest, C.Low, C.Value, C.High});
  };
  for (const Measure Which : {&BuildFigures::All, &BuildFigures::Severe})
    for (const Point &P : pointsOf(Mean, Which))
      Include(P.Time, P.Covered);
  for (const BuildFigures &B : Mean.Builds)
    if (isRule(B))
      Include(*B.Overhead, {});
  const double Margin = (Slowest - Fastest) / 25;
  return {{Fastest - Margin, Slowest + Margin, FrameLeft, FrameRight},
          {Lowest, Highest, FrameBottom, FrameTop}};
}

static Markup drawPanel(const Comparison &Mean, Measure Which,
                        const std::string &Title) {
  const auto [X, Y] = axesOf(Mean);
  const std::vector<Point> Points = pointsOf(Mean, Which);
  Panel Drawing(X, Y);
  Drawing.drawAxes(Title);
  Drawing.drawCurve(Points);
  for (const Point &P : Points)
    Drawing.drawPoint(P);
  for (const BuildFigures &B : Mean.Builds)
    if (isRule(B))
      Drawing.drawRule(B.Name, *B.Overhead);
  return Drawing.finish();
}

bool canPlot(const Comparison &Mean) {
  return pointsOf(Mean, &BuildFigures::All).size() > 1;
}

static Markup framed(double Width, const std::string &Caption,
                     const Markup &Panels) {
  const std::string Wide = pixels(Width), Tall = pixels(Height);
  // The background keeps it legible on a dark page.
  return tag(
      "svg",
      {{"xmlns", "http://www.w3.org/2000/svg"},
       {"width", Wide},
       {"height", Tall},
       {"viewBox", "0 0 " + Wide + " " + Tall},
       {"role", "img"},
       {"font-family", "Helvetica, Arial, sans-serif"},
       {"font-size", "13"}},
      tag("title", "Coverage against overhead. " + Caption) +
          tag("rect", {{"width", Wide}, {"height", Tall}, {"fill", "#fff"}},
              {}) +
          Panels + text(Width / 2, Height - 12, "middle", Faint, Caption));
}

Markup plotProgram(const Comparison &Runs, const std::string &Device) {
  return framed(PanelWidth, "On " + Device + ". Bars are 95% intervals.",
                drawPanel(Runs, &BuildFigures::All, "Coverage of all SDCs"));
}

Markup plot(const BenchInput &Bench, const Comparison &Mean) {
  const std::string Caption =
      "Means over " + counted(Mean.Programs, "program") +
      (Mean.Name == WholeSuite ? "" : " (" + Mean.Name + ")") + " on " +
      Bench.Device +
      (Bench.Unfinished.empty() ? "" : ", in an unfinished run") +
      ". Bars are 95% intervals.";
  const std::string Severe = formatv("Coverage of SDCs with an error above {0}",
                                     format("%g%%", 100 * Bench.Tolerance));
  return framed(
      2 * PanelWidth, Caption,
      drawPanel(Mean, &BuildFigures::All, "Coverage of all SDCs") +
          tag("g", {{"transform", "translate(" + pixels(PanelWidth) + ")"}},
              drawPanel(Mean, &BuildFigures::Severe, Severe)));
}

Expected<std::string> formatPlot(const Inputs &From, StringRef Family) {
  if (From.Benches.size() != 1 || !From.Builds.empty() ||
      !From.Campaigns.empty() || !From.Records.empty() ||
      !From.Measures.empty())
    return fail("a plot is made from one input, the JSON of sdctool bench");
  const BenchInput &Bench = From.Benches.front();
  std::vector<StringRef> Known;
  for (const Comparison &Mean : Bench.Means) {
    Known.push_back(Mean.Name);
    if (Mean.Name != Family)
      continue;
    if (!canPlot(Mean))
      return fail(Bench.Path + ": no build has both a time and a coverage");
    return plot(Bench, Mean).str() + "\n";
  }
  return fail(Bench.Path + ": has no family '" + Family + "', only " +
              join(Known, ", "));
}

} // namespace sdc::report
