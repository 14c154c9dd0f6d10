// A lifted function as a graph of PTX instructions and the values between them.
#ifndef SDCOPT_PASSES_ANALYSIS_DATAFLOW_H
#define SDCOPT_PASSES_ANALYSIS_DATAFLOW_H

#include "ptx/InstructionBuilder.h"

#include "llvm/IR/PassManager.h"

#include <vector>

namespace sdc {

struct Dataflow {
  struct Edge {
    unsigned Node;
    ptx::Role Role;
  };
  /// An instruction, a phi, or a branch that depends on a value.
  struct Node {
    llvm::Instruction *I = nullptr;
    /// Null for phis and branches.
    const ptx::Operation *Op = nullptr;
    llvm::SmallVector<Edge, 3> Inputs, Users;
    unsigned LoopDepth = 0;
    /// How often a thread runs it, by a profile or by a guess.
    double Executions = 1;
    /// Known at compile or link time.
    bool IsConstant = false;
    /// A phi with an input from floating-point arithmetic.
    bool JoinsFloat = false;
    /// A branch that can leave its loop.
    bool EndsLoop = false;
    /// For a branch: how often its rarest successor runs for each run of its
    /// own.
    double RarestWay = 1;
    /// How often a predicate is true, or a branch takes its first successor.
    double Holds = 0.5;

    bool isPhi() const { return llvm::isa<llvm::PHINode>(I); }
    bool isBranch() const { return I->isTerminator(); }
    bool is(ptx::OpClass Class) const { return Op && Op->Class == Class; }
    bool is(ptx::Opcode Id) const { return Op && Op->is(Id); }
    bool has(ptx::Modifier Id) const { return Op && Op->has(Id); }
    bool has(ptx::OpcodeFlag Flag) const { return Op && Op->Row->is(Flag); }
    bool testsEquality() const {
      return Op && (Op->has(ptx::Modifier::Eq) || Op->has(ptx::Modifier::Ne));
    }
    llvm::CallInst &call() const { return llvm::cast<llvm::CallInst>(*I); }
    /// A copy of the instruction, to change.
    ptx::InstructionBuilder copy() const { return {call(), *Op}; }
    /// The width of all its results together.
    unsigned resultBits() const;
    /// The node that gives its address, unless that is a variable's name.
    std::optional<unsigned> addressInput() const;
  };

  /// In reverse post-order, so only phis have inputs that come later.
  std::vector<Node> Nodes;
  ptx::Decoder Decode;
  llvm::DenseMap<const llvm::Value *, unsigned> Index;
  /// How often a thread runs each block. The entry has 1, and none has 0, since
  /// another input may take another path.
  llvm::DenseMap<const llvm::BasicBlock *, double> Runs;
  /// For each block, the header of the innermost loop around it whose length is
  /// a mere guess, if there is one.
  llvm::DenseMap<const llvm::BasicBlock *, const llvm::BasicBlock *> Guessed;

  bool HasLoop = false;

  /// The node that gives V.
  std::optional<unsigned> producerOf(const llvm::Value *V) const;

  /// Whether a branch that can leave its loop reads N.
  bool steersLoopExit(const Node &N) const {
    return llvm::any_of(N.Users,
                        [&](Edge User) { return Nodes[User.Node].EndsLoop; });
  }

  /// That a thread which leaves From goes to its successor To.
  double chanceOfEdge(const llvm::BasicBlock &From,
                      const llvm::BasicBlock &To) const;

  /// Operands count from the result's 0.
  std::optional<unsigned> producerOfOperand(const Node &N,
                                            unsigned Operand) const;
  /// A literal, written there or moved into the operand's register.
  std::optional<double> constantOperand(const Node &N, unsigned Operand) const;

  /// Calls Update on each node, and again on the users of one for which it
  /// returned true, until nothing changes.
  void propagateForward(llvm::function_ref<bool(unsigned)> Update) const;
  /// For each node, whether it is a source or is computed from one.
  std::vector<bool>
  dependents(llvm::function_ref<bool(unsigned)> IsSource) const;
  std::vector<bool> dependentsOfBlockIndex() const {
    return dependents([&](unsigned At) {
      return Nodes[At].Op && Nodes[At].Op->Register == ptx::Special::BlockIndex;
    });
  }
};

struct DataflowAnalysis : llvm::AnalysisInfoMixin<DataflowAnalysis> {
  using Result = Dataflow;
  Result run(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);
  static llvm::AnalysisKey Key;
};

inline bool isKernel(const llvm::Function &F) {
  return F.hasFnAttribute(ptx::KernelAttribute);
}

} // namespace sdc

#endif
