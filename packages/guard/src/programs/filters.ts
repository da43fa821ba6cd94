import { lines, type Outcome, type ProgramCall, SILENT, type Table, terminated, UNSEEN } from "../call.ts";
import { readAll, write } from "../files.ts";
import { CHARS_PER_WORK } from "../limits.ts";
import { Options } from "../options.ts";
import { isKnown, lazy, UNKNOWN } from "../unknown.ts";

/** Programs that a list of files is often piped through. One whose output is not modelled may pass on any name. */
export const FILTERS: Table = {
  head,
  sort: (call) => {
    const options = new Options(call.args, "u|unique r|reverse o|output= k|key= t|field-separator= S= T=");
    if (options.has("output")) return into(call, options.value("output"));
    return filter(call, options.operands, (all) => {
      if (!options.understood || options.has("key")) return undefined;
      const ordered = (options.has("unique") ? [...new Set(all)] : all).toSorted();
      return options.has("reverse") ? ordered.reverse() : ordered;
    });
  },
  uniq: (call) => into(call, new Options(call.args, "f= s= w=").operands[1]),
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

function head(call: ProgramCall): Outcome {
  const options = new Options(
    call.args.map((arg, at) => (at === 0 ? arg.replace(/^-(?=\d)/, "-n") : arg)),
    "n|lines=",
  );
  const count = options.value("lines") ?? "10";
  const modelled = options.understood && options.operands.length <= 1 && /^[+-]?\d+$/.test(count);
  return filter(call, options.operands, (all, whole) =>
    modelled && whole && call.simulation.pass !== "sparse" ? all.slice(0, Number(count)) : undefined,
  );
}

function into(call: ProgramCall, file: string | undefined): Outcome {
  if (file === undefined || file === "-") return UNSEEN;
  write(call, file);
  return SILENT;
}
