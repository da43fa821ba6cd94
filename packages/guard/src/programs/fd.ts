import { basename } from "node:path";
import type { Outcome, ProgramCall } from "../call.ts";
import { someOf } from "../candidates.ts";
import { isDependencies } from "../files.ts";
import { Options } from "../options.ts";
import { Pattern } from "../pattern.ts";
import { posixRegExp } from "../regexp.ts";
import { lazy, UNKNOWN } from "../unknown.ts";

const SPEC = "e|extension= t|type= g|glob H|hidden I|no-ignore u i s a 0|print0 d|max-depth= E|exclude=";

/** Only the name and the extension narrow down what `fd` may find. */
export function fd(call: ProgramCall): Outcome {
  const start = call.args.findIndex((arg) => /^(-[xX]|--exec(-batch)?)$/.test(arg));
  const options = new Options(start < 0 ? call.args : call.args.slice(0, start), SPEC);
  const found = lazy(() => someOf(call, () => mayFind(call, options)));
  if (start < 0) return { out: found };
  const command = call.args.slice(start + 1).filter((word) => word !== ";");
  const words = command.some((word) => /\{[/.]*\}/.test(word)) ? command : [...command, "{}"];
  const filled = words.map((word) => word.replaceAll("{}", found).replace(/\{[/.]+\}/g, UNKNOWN));
  return { out: call.run(filled, { scope: call.scope.fork() }).out };
}

function mayFind({ simulation: { disk }, scope }: ProgramCall, options: Options): string[] {
  const [pattern = "", ...words] = options.understood ? options.operands : [];
  const matcher = options.has("glob") ? new Pattern(pattern || "*", true) : posixRegExp(pattern, true, "i");
  const extensions = options.values("extension").map((extension) => extension.replace(/^\.?/, "."));
  const matches = (name: string): boolean =>
    (matcher?.test(name) ?? true) &&
    (extensions.length === 0 || extensions.some((extension) => name.endsWith(extension)));
  return (words.length > 0 ? words : ["."]).flatMap((word) => {
    const root = disk.resolve(scope.cwd, word, true);
    const found: string[] = [];
    const skip = (path: string): boolean => {
      if (isDependencies(path) || basename(path) === ".git") return true;
      if (matches(basename(path))) found.push(path);
      return false;
    };
    if (root !== undefined) disk.filesUnder(root, skip);
    return found;
  });
}
