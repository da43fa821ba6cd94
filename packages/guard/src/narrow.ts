import type { Command } from "unbash";
import type { Effect } from "./analysis.ts";
import { SimulatedDisk } from "./disk.ts";
import { quote } from "./quote.ts";
import { isKnown } from "./unknown.ts";

export type Allowed = (path: string) => boolean;

/** The words of a command, limited to the allowed files. Undefined when nothing would be left. */
export type Rewrite = (allowed: Allowed) => string[] | undefined;

/** One run of one simple command. */
export interface Part {
  effects: Effect[];
  /** How the command spelled each word that stayed one word, so that a rewrite keeps `"$(cat msg)"` as it is. */
  spellings: { value: string; text: string }[];
  rewrite?: Rewrite;
  /** The shell code that it ran. */
  script?: Source;
  /** The rewrite names its files, so the pipeline that listed them is no longer needed. */
  replacesInput?: boolean;
  /** Where the pipeline that feeds it starts. */
  pipelinePos?: number;
}

/** A script, with the runs of its simple commands. */
export interface Source {
  text: string;
  parts: Map<Command, Part[]>;
}

/** Advice longer than this would not be read. */
const MAX_REWRITTEN_WORDS = 200;

interface Edit {
  pos: number;
  end: number;
  text: string;
}

/** The script with each offending command rewritten. Undefined when one cannot be, or when none offends. */
export function rewrite({ text, parts }: Source, allowed: Allowed): string | undefined {
  const edits: Edit[] = [];
  for (const [command, runs] of parts) {
    const part = runs.find((run) => (run.rewrite || run.script) && !reachesOnly(run.effects, allowed));
    if (!part) continue;
    // In a loop one text stands for many runs, and a rewrite would suit only one of them.
    if (runs.length > 1) return undefined;
    const own = part.rewrite ? editWords(text, command, part, allowed) : editHereDocument(command, part, allowed);
    if (!own) return undefined;
    edits.push(...own);
  }
  return edits.length > 0 ? apply(text, edits) : undefined;
}

function editWords(text: string, { name, args }: Command, part: Part, allowed: Allowed): Edit[] | undefined {
  const words = part.rewrite?.(allowed);
  const spelled = words && words.length <= MAX_REWRITTEN_WORDS ? spell(words, part) : undefined;
  if (spelled === undefined || !name || !isKnown(spelled)) return undefined;
  const pos = (part.replacesInput ? part.pipelinePos : undefined) ?? name.pos;
  // Words are removed one by one, since redirections may stand between them.
  const removals = args.map(({ pos, end }) => ({ pos: text[pos - 1] === " " ? pos - 1 : pos, end, text: "" }));
  return [{ pos, end: name.end, text: spelled }, ...removals];
}

function editHereDocument({ redirects }: Command, { script }: Part, allowed: Allowed): Edit[] | undefined {
  const body = redirects.find((redirect) => redirect.type === "HereDoc")?.body;
  const text = script && script.text === body?.text ? rewrite(script, allowed) : undefined;
  return body && text !== undefined ? [{ pos: body.pos, end: body.end, text }] : undefined;
}

export function reachesOnly(effects: readonly Effect[], allowed: Allowed): boolean {
  return effects.every(({ path, tree }) => (tree ? realDisk().filesUnder(path)?.every(allowed) : allowed(path)));
}

/** The disk before the command has changed anything. Each walk of it is bounded, so its work is not counted. */
export function realDisk(): SimulatedDisk {
  return new SimulatedDisk(() => {});
}

function spell(words: string[], part: Part): string {
  const unused = [...part.spellings];
  const spelled = words.map((word) => {
    const at = unused.findIndex(({ value }) => value === word);
    return at < 0 ? quote(word) : unused.splice(at, 1)[0]?.text;
  });
  return spelled.join(" ");
}

function apply(text: string, edits: Edit[]): string {
  let result = "";
  let at = 0;
  for (const edit of edits.sort((a, b) => a.pos - b.pos)) {
    // An edit inside a word that is itself replaced has nothing to apply to.
    if (edit.pos < at) continue;
    result += text.slice(at, edit.pos) + edit.text;
    at = edit.end;
  }
  return result + text.slice(at);
}
