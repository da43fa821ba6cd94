import { lines, type Outcome, opaque, type ProgramCall } from "../call.ts";
import { read } from "../files.ts";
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
  const items = itemsOf(read(call, options.value("arg-file") ?? "-"), options, placeholder !== undefined);
  const size =
    placeholder === undefined ? Number(options.value("max-args") ?? options.value("max-lines") ?? Infinity) : 1;
  if (!(size >= 1)) return opaque(call);
  const batches = Object.values(Object.groupBy(items, (_, at) => Math.floor(at / size)));
  if (items.length === 0 && placeholder === undefined && !options.has("no-run-if-empty")) batches.push([]);
  const outcomes = batches.map((batch = []) => {
    const argv = placeholder
      ? words.map((word) => word.replaceAll(placeholder, () => batch.join("")))
      : [...words, ...batch];
    const offer: ProgramCall["offer"] | undefined =
      batches.length === 1 ? (rewrite) => call.offer(rewrite, true) : undefined;
    return call.run(argv, { scope: call.scope.fork(), stdin: new Input(() => ""), offer });
  });
  return { out: inSequence(call, outcomes).out };
}

function itemsOf(text: string, options: Options, byLine: boolean): string[] {
  const delimiter = options.has("null") ? "\0" : decodeEscapes(options.value("delimiter") ?? "");
  if (delimiter !== "") return isKnown(delimiter) ? lines(text, delimiter) : [UNKNOWN];
  const items = byLine
    ? lines(text).map((line) => line.trimStart())
    : (text.match(/(?:"[^"\n]*"|'[^'\n]*'|\\.|\S)+/gs) ?? []);
  return items.filter((item) => item !== "").map((item) => item.replace(/"([^"]*)"|'([^']*)'|\\(.)/gs, "$1$2$3"));
}
