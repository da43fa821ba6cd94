import { type Outcome, type ProgramCall, UNSEEN } from "../call.ts";
import { UNKNOWN } from "../unknown.ts";

/** Our own commands guard and record what they do. Only what `agents run` starts has to be followed. */
export function agents(call: ProgramCall): Outcome {
  const { args, simulation } = call;
  simulation.invokesCli = true;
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
