import { type Outcome, type ProgramCall, UNSEEN } from "../call.ts";
import { Options } from "../options.ts";
import { isKnown, UNKNOWN } from "../unknown.ts";

/** Our own commands guard and record what they do. Only a new HEAD, and what `agents run` starts, have to be followed. */
export function agents(call: ProgramCall): Outcome {
  const { args, simulation } = call;
  simulation.invokesCli = true;
  if (args[0] === "commit") commit(call);
  const start = args.indexOf("--") + 1;
  if (start === 0 || start === args.length || !args.slice(0, start).includes("run")) return UNSEEN;
  // We do not know where the private tree is, so no relative path leads anywhere.
  const scope = call.scope.spawn([call.program]);
  scope.cwd = UNKNOWN;
  const { inPrivateTree } = simulation;
  simulation.inPrivateTree = true;
  call.run(args.slice(start), { scope });
  simulation.inPrivateTree = inPrivateTree;
  return UNSEEN;
}

function commit({ args, scope, simulation }: ProgramCall): void {
  const options = new Options(args, "m|message= F|file= branch= session= h|help");
  const root = isKnown(scope.cwd) ? simulation.disk.above(scope.cwd, ".git") : undefined;
  if (root === undefined || options.has("branch", "help")) return;
  const state = simulation.hazards.stateOf(root);
  simulation.hazards.add({ kind: "commit", root, onCurrentBranch: !state.switched, isOurs: true });
  state.ahead++;
}
