import { basename, dirname, join } from "node:path";
import { type Outcome, type ProgramCall, SUCCESS, type Table, terminated } from "../call.ts";
import { someOf } from "../candidates.ts";
import { kindAt, listed, readAll } from "../files.ts";
import { MAX_TEXT_CHARS } from "../limits.ts";
import { Options } from "../options.ts";
import { quote } from "../quote.ts";
import { isKnown, lazy, UNKNOWN } from "../unknown.ts";

/** Read-only programs whose output can name files or be code. */
export const PRINTERS: Table = {
  echo,
  printf,
  ls: (call) => ({ out: call.simulation.observe(() => ls(call) ?? someOf(call, () => entriesOf(call))) }),
  cat: (call) => ({
    out: lazy(() => {
      const options = new Options(call.args, "u");
      return options.understood ? readAll(call, options.operands) : UNKNOWN;
    }),
  }),
  pwd: ({ args, simulation, scope: { cwd } }) => ({
    ok: true,
    out: simulation.observe(
      () => `${args.includes("-P") ? (simulation.disk.resolve(cwd, ".", true) ?? UNKNOWN) : cwd}\n`,
    ),
  }),
  dirname: (call) => eachOperand(call, "", dirname),
  basename: (call) => {
    const { understood, operands } = new Options(call.args, "");
    const [path = "", suffix] = operands;
    return { out: () => (understood && isKnown(path) ? `${basename(path, suffix)}\n` : UNKNOWN) };
  },
  realpath: (call) => eachOperand(call, "e m", (word) => call.simulation.disk.resolve(call.scope.cwd, word, true)),
  readlink: (call) =>
    eachOperand(call, "f", (word) =>
      call.args[0] === "-f" ? call.simulation.disk.resolve(call.scope.cwd, word, true) : undefined,
    ),
};

const ESCAPES: Readonly<Record<string, string>> = { n: "\n", t: "\t", r: "\r", "\\": "\\" };

export function decodeEscapes(text: string): string {
  return text.replace(
    /\\(?:(0?[0-7]{1,3})|x([\da-f]{1,2})|(.))/gi,
    (whole, octal?: string, hex?: string, letter = "") => {
      if (letter !== "") return ESCAPES[letter] ?? (/[abcefuvEU"'?]/.test(letter) ? UNKNOWN : whole);
      const code = octal === undefined ? Number.parseInt(hex ?? "", 16) : Number.parseInt(octal, 8);
      // A higher byte is only part of a character.
      return code < 0x80 ? String.fromCharCode(code) : UNKNOWN;
    },
  );
}

function echo({ args }: ProgramCall): Outcome {
  const start = args.findIndex((arg) => !/^-[neE]+$/.test(arg));
  const flags = (start < 0 ? args : args.slice(0, start)).join("");
  const text = start < 0 ? "" : args.slice(start).join(" ");
  return {
    ok: true,
    out: () => (flags.includes("e") ? decodeEscapes(text) : text) + (flags.includes("n") ? "" : "\n"),
  };
}

function printf({ args, scope, simulation }: ProgramCall): Outcome {
  const options = new Options(args, "+ v=");
  const out = lazy(() => {
    const [format = "", ...values] = options.operands;
    let text = "";
    let used = 0;
    do {
      text += format.replace(/%[^a-z%]{0,9}[a-z%]|[^%]+/gi, (piece) => {
        if (!piece.startsWith("%")) return decodeEscapes(piece);
        if (piece === "%%") return "%";
        const value = values[used++] ?? "";
        if (piece === "%s" || piece === "%d") return value;
        return piece === "%b" ? decodeEscapes(value) : piece === "%q" ? quote(value) : UNKNOWN;
      });
      if (text.length > MAX_TEXT_CHARS) return simulation.tooLong();
    } while (used > 0 && used < values.length);
    return text;
  });
  const variable = options.value("v");
  if (variable === undefined) return { ok: true, out };
  scope.variables.set(variable, [out()]);
  return SUCCESS;
}

function eachOperand(call: ProgramCall, spec: string, change: (word: string) => string | undefined): Outcome {
  const { understood, operands } = new Options(call.args, spec);
  const known = understood && operands.every(isKnown);
  return {
    out: call.simulation.observe(() =>
      known ? terminated(operands.map((word) => change(word) ?? UNKNOWN)) : undefined,
    ),
  };
}

function ls(call: ProgramCall): string | undefined {
  const options = new Options(call.args, "1 A|almost-all d|directory color=?");
  const words = options.operands.length > 0 ? options.operands.toSorted() : ["."];
  if (!options.understood || !words.every(isKnown)) return undefined;
  const present = words.filter((word) => kindAt(call, word, false) !== "missing");
  const opened = options.has("directory") ? [] : present.filter((word) => kindAt(call, word, true) === "directory");
  const [word] = opened;
  if (word === undefined) return terminated(present);
  const directory = call.simulation.disk.resolve(call.scope.cwd, word, true);
  // With more operands it prints headings too.
  if (words.length > 1 || directory === undefined) return undefined;
  const names = call.simulation.disk
    .list(directory)
    .filter((name) => options.has("almost-all") || !name.startsWith("."));
  listed(
    call,
    names.map((name) => join(word, name)),
  );
  return terminated(names);
}

/** All that `ls` could print, whatever its options. */
function entriesOf({ args, simulation: { disk }, scope }: ProgramCall): string[] {
  const options = new Options(args, "R|recursive d|directory");
  return (options.operands.length > 0 ? options.operands : ["."]).flatMap((word) => {
    const path = disk.resolve(scope.cwd, word, false);
    if (path === undefined || disk.kind(path) !== "directory" || options.has("directory")) return path ?? [];
    return options.has("recursive") ? disk.filesUnder(path) : disk.list(path).map((name) => join(path, name));
  });
}
