import { lines, type Outcome, type ProgramCall, SILENT, type Table, terminated } from "../call.ts";
import { readAll, write } from "../files.ts";
import { CHARS_PER_WORK } from "../limits.ts";
import { Options } from "../options.ts";
import { isKnown, lazy, UNKNOWN } from "../unknown.ts";
import { decodeEscapes } from "./printers.ts";

/** Programs that a list of files is often piped through. */
export const FILTERS: Table = {
  head: (call) => slice(call, (all, count) => all.slice(0, Number(count))),
  tail: (call) =>
    slice(call, (all, count) =>
      all.slice(Math.max(0, count.startsWith("+") ? Number(count) - 1 : all.length - Math.abs(Number(count)))),
    ),
  sort: (call) => {
    const options = new Options(call.args, "u|unique r|reverse o|output= k|key= t|field-separator= S= T=");
    const sorted = filter(call, options.operands, (all) => {
      if (!options.understood || options.has("key")) return undefined;
      const ordered = (options.has("unique") ? [...new Set(all)] : all).toSorted();
      return options.has("reverse") ? ordered.reverse() : ordered;
    });
    return into(call, options.value("output"), sorted);
  },
  uniq: (call) => {
    const options = new Options(call.args, "f= s= w=");
    const plain = options.operands.length === call.args.length;
    const unique = filter(call, options.operands.slice(0, 1), (all) =>
      plain ? all.filter((line, at) => line !== all[at - 1]) : undefined,
    );
    return into(call, options.operands[1], unique);
  },
  cut: (call) => {
    const options = new Options(call.args, "c|b|characters= d|delimiter= f|fields=");
    const [, from, dash, to] =
      /^(\d+)(-?)(\d*)$/.exec(options.value("characters") ?? options.value("fields") ?? "") ?? [];
    const delimiter = options.has("characters") ? "" : (options.value("delimiter") ?? "\t");
    const end = dash ? Number(to || Infinity) : Number(from);
    const cutLine = (line: string): string =>
      line.includes(delimiter)
        ? line
            .split(delimiter)
            .slice(Number(from) - 1, end)
            .join(delimiter)
        : line;
    return filter(call, options.operands, (all) => (options.understood && from ? all.map(cutLine) : undefined));
  },
  tr: ({ args, stdin }) => ({
    out: lazy(() => {
      const [from, to] = args.map(decodeEscapes);
      return args.length === 2 && from?.length === 1 && to?.length === 1 ? stdin.drain().replaceAll(from, to) : UNKNOWN;
    }),
  }),
};

/**
 * Output made from the lines of the input that are known. `change` is told whether those are all of them, and gives
 * undefined for what it cannot model.
 */
export function filter(
  call: ProgramCall,
  inputs: string[],
  change: (lines: string[], whole: boolean) => string[] | undefined,
): Outcome {
  return {
    out: lazy(() => {
      const text = readAll(call, inputs);
      call.simulation.spend(text.length / CHARS_PER_WORK);
      const whole = isKnown(text);
      const changed = call.args.every(isKnown) ? change(lines(text).filter(isKnown), whole) : undefined;
      return changed ? terminated(whole ? changed : [...changed, UNKNOWN]) : UNKNOWN;
    }),
  };
}

function slice(call: ProgramCall, choose: (lines: string[], count: string) => string[]): Outcome {
  const options = new Options(
    call.args.map((arg, at) => (at === 0 ? arg.replace(/^-(?=\d)/, "-n") : arg)),
    "n|lines=",
  );
  const count = options.value("lines") ?? "10";
  const modelled = options.understood && options.operands.length <= 1 && /^[+-]?\d+$/.test(count);
  return filter(call, options.operands, (all, whole) =>
    modelled && whole && call.simulation.pass !== "sparse" ? choose(all, count) : undefined,
  );
}

function into(call: ProgramCall, file: string | undefined, outcome: Outcome): Outcome {
  if (file === undefined || file === "-") return outcome;
  write(call, file);
  return SILENT;
}
