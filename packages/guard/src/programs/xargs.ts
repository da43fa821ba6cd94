import { lines, type Outcome, opaque, type ProgramCall } from "../call.ts";
import { candidatesOf, someOf } from "../candidates.ts";
import { read } from "../files.ts";
import { projectFilesAt } from "../git/project-files.ts";
import { Options } from "../options.ts";
import { inSequence } from "../shell/context.ts";
import { Input } from "../shell/input.ts";
import { isKnown, UNKNOWN } from "../unknown.ts";
import { decodeEscapes } from "./printers.ts";

const SPEC = `+ 0|null a|arg-file= d|delimiter= I|J= i|replace=? n|max-args= L|max-lines= P|max-procs= s|max-chars= E=
  r|no-run-if-empty p|interactive`;

export function xargs(call: ProgramCall): Outcome {
  const options = new Options(call.args, SPEC);
  const words = options.operands.length > 0 ? options.operands : ["echo"];
  const placeholder = options.value("J") ?? (options.has("replace") ? (options.value("replace") ?? "{}") : undefined);
  const delimiter = options.has("null") ? "\0" : decodeEscapes(options.value("delimiter") ?? "");
  const input = isKnown(delimiter) ? read(call, options.value("arg-file") ?? "-") : UNKNOWN;
  const unknown = isKnown(input) ? [] : [someOf(call, () => candidatesOf(call, input) ?? projectFilesAt(call, ["."]))];
  const items = itemsOf(input, delimiter, placeholder !== undefined).filter(isKnown);
  const size =
    placeholder === undefined ? Number(options.value("max-args") ?? options.value("max-lines") ?? Infinity) : 1;
  if (!(size >= 1)) return opaque(call);
  const batches = Object.values(Object.groupBy(items, (_, at) => Math.floor(at / size)));
  // Unknown input may hold any number of names, such as both of those that `mv` takes.
  for (const names of unknown) batches.push(size > 1 ? [names, names] : [names]);
  if (batches.length === 0 && placeholder === undefined && !options.has("no-run-if-empty")) batches.push([]);
  const outcomes = batches.map((batch = []) => {
    const argv = placeholder
      ? words.map((word) => word.replaceAll(placeholder, () => batch.join("")))
      : [...words, ...batch];
    return call.run(argv, { scope: call.scope.fork(), stdin: new Input(() => "") });
  });
  return { out: inSequence(call, outcomes).out };
}

function itemsOf(text: string, delimiter: string, byLine: boolean): string[] {
  if (delimiter !== "") return lines(text, delimiter);
  const items = byLine
    ? lines(text).map((line) => line.trimStart())
    : (text.match(/(?:"[^"\n]*"|'[^'\n]*'|\\.|\S)+/gs) ?? []);
  return items.filter((item) => item !== "").map((item) => item.replace(/"([^"]*)"|'([^']*)'|\\(.)/gs, "$1$2$3"));
}
