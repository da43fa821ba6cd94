import {
  isAmong,
  lookUp,
  type Outcome,
  offerWithin,
  opaque,
  type Program,
  type ProgramCall,
  type Table,
} from "../call.ts";
import { Options } from "../options.ts";
import { FORMATTERS } from "./formatters.ts";

const PACKAGE_OPTIONS =
  "p|package= c|call= from= with= python= C|dir|cwd|prefix|directory|chdir= w|workspace|F|filter|elsewhere=";

/** Programs that run a tool from a package, and the subcommands with which they do. */
export const RUNNERS: Table = {
  "npx bunx pnpx uvx": (call) => runPackage(call, call.args),
  npm: manager("exec x"),
  "pnpm yarn": manager("exec dlx", true),
  bun: manager("x", true),
  "uv poetry pipenv pdm hatch pipx": manager("run"),
  bundle: manager("exec"),
  "python python3": (call) => {
    const [flag, module = ""] = call.args;
    return flag === "-m" && lookUp(FORMATTERS, module) ? runPackage(call, call.args.slice(1)) : opaque(call);
  },
};

/** With `direct`, a tool may also be named in place of a subcommand, as in `pnpm prettier`. */
function manager(subcommands: string, direct = false): Program {
  return (call) => {
    const options = new Options(call.args, `+ ${PACKAGE_OPTIONS}`);
    const [first = "", ...rest] = options.operands;
    if (isAmong(first, subcommands)) return runPackage(call, [...options.without(), ...rest]);
    const words = first === "run" ? rest : options.operands;
    const [tool = ""] = words;
    const isTool = /(^|\/)agents(\.ts)?$/.test(tool) || lookUp(FORMATTERS, tool) !== undefined;
    return direct && isTool ? runPackage(call, [...options.without(), ...words]) : opaque(call);
  };
}

function runPackage(call: ProgramCall, args: string[]): Outcome {
  const options = new Options(args, `+ ${PACKAGE_OPTIONS}`);
  const [written, ...rest] = options.operands;
  if (options.has("elsewhere")) return opaque(call);
  const code = options.value("call");
  if (code !== undefined) return call.run(["sh", "-c", code]);
  if (written === undefined) return opaque(call);
  // `@biomejs/biome@2` runs `biome`.
  const tool = written.replace(/^@[^/]+\//, "").replace(/(?<=.)(@|==)[^/]*$/, "");
  const scope = call.scope.fork();
  for (const directory of options.values("chdir")) call.run(["cd", "--", directory], { scope });
  const offer = offerWithin(call, [call.program, ...call.args.slice(0, call.args.length - rest.length)]);
  return call.run([tool, ...rest], { scope, offer: (rewrite) => offer((allowed) => rewrite(allowed)?.slice(1)) });
}
