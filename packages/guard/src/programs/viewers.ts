import { lookUp, type ProgramCall, type Shown, type Table } from "../call.ts";
import { Options } from "../options.ts";

const ALL = Number.POSITIVE_INFINITY;

interface Viewer {
  /** Its options that take a value. */
  spec: string;
  /** The most lines that a file can have, and still be printed whole. */
  wholeUpTo(options: Options, script: string): number;
}

/** Programs that print the text of their operands. */
const VIEWERS: Table<Viewer> = {
  "cat tac less more": { spec: "", wholeUpTo: () => ALL },
  nl: { spec: "b= w= s= n= v= i=", wholeUpTo: () => ALL },
  "head tail": {
    spec: "n|lines= c|bytes=",
    wholeUpTo(options) {
      const count = options.has("bytes") ? "" : (options.value("lines") ?? "10");
      return count === "+1" ? ALL : Number(/^\d+$/.exec(count)?.[0] ?? 0);
    },
  },
  "bat batcat": {
    spec: "r|line-range= l|language= style= color= paging=",
    wholeUpTo(options) {
      const [, last = "0"] = /^1?:(\d*)$/.exec(options.value("line-range") ?? ":") ?? [];
      return last === "" ? ALL : Number(last);
    },
  },
  "sed gsed": {
    spec: "e|expression= f|file= i|I|in-place=? n|silent|quiet",
    wholeUpTo(options, script) {
      const [, last = "0"] = (options.has("quiet") ? /^(?:1,([\d$]+))?p$/ : /^(\d+)q$/).exec(script) ?? [];
      return last === "$" || script === (options.has("quiet") ? "p" : "") ? ALL : Number(last);
    },
  },
};

/** The files whose text, or a range of it, a program prints. */
export function filesShown(name: string, { args, simulation, scope }: ProgramCall): Shown[] | undefined {
  const viewer = lookUp(VIEWERS, name);
  if (!viewer) return undefined;
  // `head -20` is `head -n20`.
  const options = new Options(
    args.map((arg, at) => (at === 0 ? arg.replace(/^-(?=\d)/, "-n") : arg)),
    viewer.spec,
  );
  if (options.has("in-place")) return undefined;
  const words = [...options.operands];
  const script =
    name.endsWith("sed") && !options.has("expression", "file") ? words.shift() : options.value("expression");
  const wholeUpTo = viewer.wholeUpTo(options, script ?? "?");
  return (words.length > 0 ? words : ["-"]).flatMap((word) => {
    const path = word === "-" ? word : simulation.disk.resolve(scope.cwd, word, true);
    return path === undefined ? [] : { path, wholeUpTo };
  });
}

/** What a program shows of the files that were piped into it. */
export function throughPipe(shown: Shown, piped: readonly Shown[]): Shown[] {
  if (shown.path !== "-") return [shown];
  // Where several files come through one pipe, a count of lines says nothing of any one of them.
  const most = piped.length > 1 && shown.wholeUpTo !== ALL ? 0 : shown.wholeUpTo;
  return piped.map(({ path, wholeUpTo }) => ({ path, wholeUpTo: Math.min(wholeUpTo, most) }));
}
