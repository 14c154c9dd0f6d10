// Keeps a copy of each of the program's graphs, so that its kernels can be
// replayed like any other launch, from the state that the nodes before leave.
#ifndef SDCOPT_INJECTOR_AGENT_GRAPHS_H
#define SDCOPT_INJECTOR_AGENT_GRAPHS_H

#include "injector/agent/Worker.h"

#include <cupti.h>

namespace sdc::agent {

struct DestroyGraph {
  void operator()(CUgraph Handle) const { cuGraphDestroy(Handle); }
  void operator()(CUgraphExec Handle) const { cuGraphExecDestroy(Handle); }
};
using Graph = std::unique_ptr<CUgraph_st, DestroyGraph>;
using GraphInstance = std::unique_ptr<CUgraphExec_st, DestroyGraph>;

class Graphs {
public:
  /// After any call that has succeeded.
  void follow(CUpti_CallbackId Id, const CUpti_CallbackData &Data);
  static bool isLaunch(CUpti_CallbackId Id);
  /// Shows the worker each kernel. If that had nodes run, the rest are run too,
  /// a stand-in takes the place of the graph, and it gives true.
  llvm::Expected<bool> launch(const CUpti_CallbackData &Data, Worker &Shown);

private:
  struct Copy {
    Graph Whole;
    /// In an order in which they can run.
    std::vector<CUgraphNode> Nodes;
  };
  void keep(CUgraphExec Instance, CUgraph Source);

  std::map<CUgraphExec, Copy> Copies;
  GraphInstance StandIn;
};

} // namespace sdc::agent

#endif
